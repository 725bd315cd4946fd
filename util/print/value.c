// SPDX-License-Identifier: GPL-2.0-only
/*
 * Layouts come from the target's DWARF and the bytes from its memory, so every access is checked
 * against the size of the copy. Structs and arrays are written as btf-value.c writes them.
 */
#include "print/value.h"

#include "base/text.h"
#include "print/address.h"
#include "print/text.h"

/* One value that is being printed. */
struct printing {
	const struct value_printer *printer;
	struct strbuf *out;
	bool json;
	const char *data;
	size_t size;
	bool is_cut;       /* the copy lacks the end of the value */
	bool has_cut_text; /* or that of some LAYOUT_TEXT */
};

/* A part, and where it starts in the copy. */
struct placed_part {
	const struct value_layout *layout;
	u64 bit;
};

DEFINE_ARRAY(placed_parts, struct placed_part);

void value_printer__print_fault(const struct value_printer *printer)
{
	strbuf__addstr(printer->out, printer->notation == NOTATION_JSON ? "null" : "(fault)");
}

static void print_symbol(const struct printing *walk, u64 addr, bool is_return)
{
	const struct value_printer *printer = walk->printer;
	const struct code_address at = { printer->pid, printer->time_ns, addr, is_return };
	struct code_name name = { 0 };
	STRBUF(text);

	if (printer->symbolizer)
		name = symbolizer__name(printer->symbolizer, at);
	if (name.function) {
		strbuf__addstr(&text, name.function);
		if (name.offset) {
			strbuf__addch(&text, '+');
			print__u64(&text, name.offset);
		}
	} else if (name.module && name.offset != addr) {
		strbuf__addf(&text, "%s+", basename(name.module));
		print__hex(&text, name.file_addr ?: name.offset);
	} else {
		print__hex(&text, addr);
	}
	print__name(walk->out, text.data, walk->json);
}

/* NUMBER has been extended from its SIZE bytes. */
static void print_number(const struct printing *walk, u64 number, u32 size, enum value_kind kind,
			 const struct value_style *style)
{
	const char *name = value_style__name(style, number, size);
	bool is_negative = kind == VALUE_SIGNED && (s64)number < 0;

	if (name) {
		print__name(walk->out, name, walk->json);
	} else if (style->display == SHOW_SYMBOL) {
		print_symbol(walk, number, style->is_return);
	} else if (style->display == SHOW_IP) {
		print__ip_address(walk->out, &(u32){ number }, sizeof(u32), walk->json);
	} else if (style->display == SHOW_DURATION && !walk->json) {
		strbuf__addstr(walk->out, is_negative ? "-" : "");
		print__duration(walk->out, is_negative ? -number : number);
	} else if (style->float_size) {
		print__float(walk->out, print__load_float(&number, size), size, walk->json);
	} else if (kind == VALUE_SIGNED) {
		print__s64(walk->out, (s64)number);
	} else if (kind == VALUE_HEX && !style->is_number && !walk->json) {
		print__hex(walk->out, number);
	} else {
		print__u64(walk->out, number);
	}
}

static bool was_copied(const struct printing *walk, u64 bit, u64 nr_bits)
{
	return bit <= 8 * walk->size && nr_bits <= 8 * walk->size - bit;
}

static bool is_number_size(u64 nr_bits)
{
	return nr_bits && nr_bits <= 64;
}

/* Of a struct or an array, any start will do. */
static bool can_show(const struct printing *walk, struct placed_part part)
{
	enum layout_kind kind = part.layout->kind;
	bool is_divisible = kind == LAYOUT_STRUCT || kind == LAYOUT_ARRAY ||
			    kind == LAYOUT_SERIES || kind == LAYOUT_CHARS;

	return was_copied(walk, part.bit,
			  is_divisible ? min(part.layout->nr_bits, (u64)1) : part.layout->nr_bits);
}

static struct placed_part place(struct placed_part whole, const struct value_layout *part)
{
	return (struct placed_part){ part, whole.bit + part->first_bit };
}

static void print_part(struct printing *walk, struct placed_part part);

/* The members of unnamed members and of base classes count as the struct's own. */
static void list_members(struct placed_part whole, struct placed_parts *members)
{
	array__for_each(member, &whole.layout->parts) {
		if (member->name)
			array__add(members, place(whole, member));
		else if (member->kind == LAYOUT_STRUCT)
			list_members(place(whole, member), members);
	}
}

/* A member that a later one of the same name hides, as in a base class, is NAME#2. */
static void print_member_name(const struct printing *walk, const struct placed_parts *members,
			      size_t index)
{
	const char *name = members->v[index].layout->name;
	__autofree char *numbered = NULL;
	size_t nr = 1;

	for (size_t i = index + 1; i < members->nr; i++)
		nr += streq(members->v[i].layout->name, name);
	if (nr > 1)
		numbered = xasprintf("%s#%zu", name, nr);
	print__key(walk->out, numbered ?: name, walk->json);
}

/* Rust calls the members of a tuple __0, __1 and so on. */
static bool is_tuple(const struct value_layout *layout)
{
	for (size_t i = 0; i < layout->parts.nr; i++) {
		const char *digits = text__after(layout->parts.v[i].name ?: "", "__");
		u64 number;

		if (!digits || !text__to_u64(digits, &number) || number != i)
			return false;
	}
	return layout->parts.nr;
}

static void print_tuple(struct printing *walk, struct placed_part whole)
{
	strbuf__addch(walk->out, walk->json ? '[' : '(');
	array__for_each(member, &whole.layout->parts) {
		if (member != whole.layout->parts.v)
			strbuf__addch(walk->out, ',');
		print_part(walk, place(whole, member));
	}
	strbuf__addch(walk->out, walk->json ? ']' : ')');
}

static void print_struct(struct printing *walk, struct placed_part whole)
{
	struct placed_parts members = { 0 };

	if (is_tuple(whole.layout)) {
		print_tuple(walk, whole);
		return;
	}
	list_members(whole, &members);
	strbuf__addch(walk->out, '{');
	for (size_t i = 0; i < members.nr; i++) {
		if (!can_show(walk, members.v[i])) {
			walk->is_cut = true;
			continue;
		}
		print_member_name(walk, &members, i);
		print_part(walk, members.v[i]);
	}
	strbuf__addch(walk->out, '}');
	array__release(&members);
}

static void print_array(struct printing *walk, struct placed_part whole, u64 nr_bits)
{
	const struct value_layout *element = whole.layout->parts.v;
	u64 step = whole.layout->parts.nr ? element->nr_bits : 0;

	strbuf__addch(walk->out, '[');
	for (u64 i = 0; step && i < nr_bits / step; i++) {
		const struct placed_part part = { element, whole.bit + i * step };

		if (!can_show(walk, part)) {
			walk->is_cut = true;
			break;
		}
		if (i)
			strbuf__addch(walk->out, ',');
		print_part(walk, part);
	}
	strbuf__addch(walk->out, ']');
}

static void print_series(struct printing *walk, struct placed_part whole)
{
	const struct value_layout *layout = whole.layout;
	u64 size = layout->nr_bits / 8;

	if (layout->is_counted && was_copied(walk, layout->nr_bits, 64)) {
		size = print__load_bits(walk->data, layout->nr_bits, 64, false);
		walk->is_cut |= size > layout->nr_bits / 8;
	}
	strbuf__addch(walk->out, '[');
	array__for_each(element, &layout->parts) {
		if (element->first_bit / 8 >= size || !can_show(walk, place(whole, element)))
			break;
		if (element != layout->parts.v)
			strbuf__addch(walk->out, ',');
		print_part(walk, place(whole, element));
	}
	strbuf__addch(walk->out, ']');
}

static const struct value_layout *find_variant(const struct printing *walk,
					       struct placed_part whole)
{
	const struct value_layout *layout = whole.layout, *untagged = NULL;
	u64 bit = whole.bit + layout->tag_first_bit, nr_bits = layout->tag_nr_bits, tag;

	if (!nr_bits)
		return layout->parts.nr ? layout->parts.v : NULL;
	if (!is_number_size(nr_bits) || !was_copied(walk, bit, nr_bits))
		return NULL;
	tag = print__load_bits(walk->data, bit, nr_bits, false);
	array__for_each(variant, &layout->parts) {
		if (!variant->has_tag)
			untagged = variant;
		else if ((variant->tag ^ tag) << (64 - nr_bits) == 0)
			return variant;
	}
	return untagged;
}

/* None, Some(5) and Move{x=1}; in JSON, as serde writes them. False if the tag is no variant's. */
static bool print_variant(struct printing *walk, struct placed_part whole)
{
	const struct value_layout *variant = find_variant(walk, whole);
	struct placed_part part;

	if (!variant)
		return false;
	part = place(whole, variant);
	if (!walk->json || !variant->parts.nr) {
		print__name(walk->out, variant->name ?: "", walk->json);
		if (variant->parts.nr)
			print_struct(walk, part);
		return true;
	}
	strbuf__addch(walk->out, '{');
	print__key(walk->out, variant->name ?: "", true);
	if (variant->parts.nr == 1 && is_tuple(variant))
		print_part(walk, place(part, variant->parts.v));
	else
		print_struct(walk, part);
	strbuf__addch(walk->out, '}');
	return true;
}

/* There is no key to mark as cut in an array, so in JSON the dots are a part of the text. */
static void print_copied_text(struct printing *walk, u32 offset)
{
	size_t size = offset < walk->size ? (u8)walk->data[offset] : 0;

	if (walk->is_cut && offset >= walk->size) {
		strbuf__addstr(walk->out, walk->json ? "\"...\"" : "\"\"...");
		return;
	}
	if (!size || size >= LAYOUT_TEXT_SIZE || size >= walk->size - offset) {
		value_printer__print_fault(walk->printer);
		return;
	}
	strbuf__addch(walk->out, '"');
	print__escaped(walk->out, walk->data + offset + 1, size - 1, walk->json);
	if (!walk->data[offset + size]) {
		strbuf__addch(walk->out, '"');
		return;
	}
	strbuf__addstr(walk->out, walk->json ? "...\"" : "\"...");
	walk->has_cut_text = true;
}

static void print_part(struct printing *walk, struct placed_part part)
{
	const struct value_layout *layout = part.layout;
	const char *bytes;
	size_t size;

	if (!can_show(walk, part)) {
		walk->is_cut = true;
		value_printer__print_fault(walk->printer);
		return;
	}
	bytes = walk->data + part.bit / 8;
	size = min(layout->nr_bits / 8, (u64)(walk->size - part.bit / 8));
	switch (layout->kind) {
	case LAYOUT_NUMBER:
		if (!is_number_size(layout->nr_bits))
			break;
		print_number(
			walk,
			print__load_bits(walk->data, part.bit, layout->nr_bits, layout->is_signed),
			DIV_ROUND_UP(layout->nr_bits, 8),
			layout->is_signed ? VALUE_SIGNED : VALUE_HEX, &layout->style);
		return;
	case LAYOUT_CHARS:
		walk->is_cut |= size < layout->nr_bits / 8 && strnlen(bytes, size) == size;
		print__string(walk->out, bytes, size, walk->json);
		return;
	case LAYOUT_STRUCT:
		print_struct(walk, part);
		return;
	case LAYOUT_ARRAY:
		print_array(walk, part, layout->nr_bits);
		return;
	case LAYOUT_SERIES:
		print_series(walk, part);
		return;
	case LAYOUT_VARIANT:
		if (!print_variant(walk, part))
			break;
		return;
	case LAYOUT_TEXT:
		print_copied_text(walk, layout->copy_offset);
		return;
	case LAYOUT_BYTES:
		break;
	}
	if (size)
		print__bytes(walk->out, bytes, size, walk->json);
	else
		strbuf__addstr(walk->out, "{}");
}

static void print_layout(struct printing *walk, const struct value_layout *layout)
{
	const struct placed_part whole = { layout, 0 };

	if (layout->kind == LAYOUT_ARRAY && !layout->nr_bits)
		print_array(walk, whole, 8 * walk->size);
	else if (layout->kind == LAYOUT_SERIES)
		print_series(walk, whole);
	else
		print_part(walk, whole);
}

static void print_list(const struct printing *walk)
{
	strbuf__addch(walk->out, '[');
	for (size_t at = 0; at < walk->size; at += strnlen(walk->data + at, walk->size - at) + 1) {
		if (at)
			strbuf__addch(walk->out, ',');
		print__string(walk->out, walk->data + at, walk->size - at, walk->json);
	}
	strbuf__addch(walk->out, ']');
}

static void print_quoted(const struct printing *walk, const char *text, size_t len, bool is_binary)
{
	const char *quote = walk->printer->notation == NOTATION_BARE ? "" : "\"";

	strbuf__addstr(walk->out, quote);
	(is_binary ? print__escaped_bytes : print__escaped)(walk->out, text, len, walk->json);
	strbuf__addstr(walk->out, quote);
}

static void print_socket_address(struct printing *walk)
{
	STRBUF(text);

	switch (socket_address__describe(walk->data, walk->size, &text)) {
	case SOCKET_TEXT_ADDRESS:
		print__name(walk->out, text.data, walk->json);
		walk->is_cut = false;
		break;
	case SOCKET_TEXT_PATH:
		walk->is_cut = false;
		print_quoted(walk, strbuf__str(&text), text.len, false);
		break;
	case SOCKET_TEXT_OPEN_PATH:
		print_quoted(walk, strbuf__str(&text), text.len, false);
		break;
	case SOCKET_TEXT_NONE:
		print_quoted(walk, walk->data, walk->size, true);
		break;
	}
}

static void print_copy(struct printing *walk, const struct value_style *style)
{
	switch (style->display) {
	case SHOW_LAYOUT:
		print_layout(walk, style->layout);
		break;
	case SHOW_LIST:
		print_list(walk);
		break;
	case SHOW_SOCKET_ADDRESS:
		print_socket_address(walk);
		break;
	case SHOW_IP:
		if (!print__ip_address(walk->out, walk->data, walk->size, walk->json))
			print_quoted(walk, walk->data, walk->size, true);
		break;
	default:
		print_quoted(walk, walk->data, walk->size, style->display == SHOW_BYTES);
	}
}

bool value_printer__print(const struct value_printer *printer, struct value_type type,
			  const struct value_style *style, const void *data, size_t size)
{
	struct printing walk = {
		.printer = printer,
		.out = printer->out,
		.json = printer->notation == NOTATION_JSON,
		.data = data,
	};

	if (!value_type__is_string(type)) {
		print_number(&walk, print__load(data, type.size, type.kind == VALUE_SIGNED),
			     type.size, type.kind, style);
		return false;
	}
	if (!value_type__is_counted(type)) {
		walk.size = strnlen(data, size);
	} else if (size) {
		walk.size = size - 1;
		walk.is_cut = walk.data[walk.size];
	}
	print_copy(&walk, style);
	if (walk.is_cut && !walk.json)
		strbuf__addstr(walk.out, "...");
	return walk.is_cut || walk.has_cut_text;
}

bool probe_event__has_symbols(const struct probe_event *probe)
{
	array__for_each(arg, &probe->args) {
		if (arg->style.display == SHOW_SYMBOL)
			return true;
	}
	return false;
}
