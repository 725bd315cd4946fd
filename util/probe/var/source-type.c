// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/source-type.h"

#include <inttypes.h>

#include "arch/abi.h"
#include "base/text.h"
#include "kernel/btf.h"
#include "probe/var/scalar.h"

#define MAX_TYPE_DEPTH 32
#define MAX_PARTS 4096

static const char *name_at(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static const struct btf_type *plain_btf(const struct source_type *type)
{
	return btf__plain_type(type->btf, type->btf_id);
}

/* The exact widths, as C, the kernel, Rust and Go spell them: uint8_t, __u8, u8, i8 and uint8. */
static bool parse_exact_width(const char *name, struct value_type *integer)
{
	static const char *const prefixes[] = { "uint", "int", "__u", "__s", "u", "s", "i" };
	u64 bits;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		const char *rest = text__after(name, prefixes[i]);
		__autofree char *digits = rest ? xstrndup(rest, strcspn(rest, "_")) : NULL;

		if (!rest || !text__to_u64(digits, &bits) || bits < 8 || bits > 64 ||
		    (bits & (bits - 1)) || (strchr(rest, '_') && !streq(strchr(rest, '_'), "_t")))
			continue;
		*integer = (struct value_type){ .kind = strchr(prefixes[i], 'u') ? VALUE_UNSIGNED :
										   VALUE_SIGNED,
						.size = bits / 8 };
		return true;
	}
	return false;
}

static bool parse_c_type(const struct strlist *words, struct source_type *type)
{
	static const struct {
		const char *word;
		u32 size;
		bool is_unsigned;
	} known[] = {
		{ "int", 4, false },      { "signed", 4, false },  { "unsigned", 4, true },
		{ "char", 1, false },     { "short", 2, false },   { "long", 8, false },
		{ "size_t", 8, true },    { "ssize_t", 8, false }, { "uintptr_t", 8, true },
		{ "intptr_t", 8, false }, { "usize", 8, true },    { "isize", 8, false },
		{ "bool", 1, true },      { "_Bool", 1, true },    { "void", 0, true },
	};
	struct value_type integer = { .kind = VALUE_SIGNED, .size = 4 };

	array__for_each(word, words) {
		size_t i = 0;

		while (i < ARRAY_SIZE(known) && !streq(*word, known[i].word))
			i++;
		if (i == ARRAY_SIZE(known) &&
		    (words->nr > 1 || !parse_exact_width(*word, &integer)))
			return false;
		if (i < ARRAY_SIZE(known) && known[i].size != 4)
			integer.size = known[i].size;
		if (i < ARRAY_SIZE(known) && known[i].is_unsigned)
			integer.kind = VALUE_UNSIGNED;
	}
	type->description = DESCRIBED_BY_C;
	type->is_bool = strlist__has(words, "bool") || strlist__has(words, "_Bool");
	type->is_char = words->nr == 1 && streq(words->v[0], "char");
	if (type->is_char && !arch__char_is_signed())
		integer.kind = VALUE_UNSIGNED;
	type->integer = integer;
	return true;
}

static bool is_qualifier(const char *word)
{
	return streq(word, "const") || streq(word, "volatile") || streq(word, "restrict") ||
	       streq(word, "__user");
}

char *source_type__parse(const char *text, struct source_type *type)
{
	/* The stars and blanks in a template's arguments are a part of its name. */
	const char *open = strchr(text, '<'), *close = strrchr(text, '>');
	bool is_template = open && close > open;
	__autofree char *outside =
		is_template ? xasprintf("%.*s%s", (int)(open - text), text, close + 1) :
			      xstrdup(text);
	__autofree char *name = NULL;
	STRLIST(words);
	STRLIST(kept);

	*type = (struct source_type){ 0 };
	for (const char *star = outside; (star = strchr(star, '*')); star++)
		type->nr_pointers++;
	strlist__split(&words, outside, TEXT_BLANKS "*");
	array__for_each(word, &words) {
		if (!is_qualifier(*word))
			strlist__add(&kept, *word);
	}
	if (kept.nr && !is_template && parse_c_type(&kept, type))
		return NULL;
	name = strlist__join(&kept, " ");
	return xasprintf("%s%.*s", name, is_template ? (int)(close + 1 - open) : 0,
			 is_template ? open : "");
}

bool source_type__find_in_btf(struct source_type *type, const struct btf *btf, const char *name)
{
	static const struct {
		const char *prefix;
		u32 kind;
	} kinds[] = {
		{ "", BTF_KIND_TYPEDEF },     { "struct ", BTF_KIND_STRUCT },
		{ "union ", BTF_KIND_UNION }, { "enum ", BTF_KIND_ENUM },
		{ "enum ", BTF_KIND_ENUM64 }, { "", BTF_KIND_STRUCT },
	};

	for (size_t i = 0; btf && i < ARRAY_SIZE(kinds); i++) {
		const char *rest = text__after(name, kinds[i].prefix);
		int id = rest && text__is_identifier(rest) ?
				 btf__find_by_name_kind(btf, rest, kinds[i].kind) :
				 0;

		if (id <= 0)
			continue;
		type->description = DESCRIBED_BY_BTF;
		type->btf = btf;
		type->btf_id = id;
		return true;
	}
	return false;
}

static enum type_class dwarf_class(struct type type)
{
	struct value_type scalar;

	if (!type.tag)
		return TYPE_VOID;
	if (type__is_pointer(&type))
		return TYPE_POINTER;
	if (type.tag == DW_TAG_array_type)
		return TYPE_ARRAY;
	if (type__is_struct(&type))
		return TYPE_STRUCT;
	if (!type__as_scalar(&type, &scalar))
		return TYPE_OTHER;
	return type__is_float(&type) ? TYPE_FLOAT : TYPE_INTEGER;
}

static enum type_class btf_class(const struct btf_type *type)
{
	if (btf_is_int(type) || btf_is_any_enum(type))
		return type->size && type->size <= 8 ? TYPE_INTEGER : TYPE_OTHER;
	if (btf_is_composite(type) || btf_is_fwd(type))
		return TYPE_STRUCT;
	return btf_is_void(type)  ? TYPE_VOID :
	       btf_is_ptr(type)   ? TYPE_POINTER :
	       btf_is_array(type) ? TYPE_ARRAY :
				    TYPE_OTHER;
}

enum type_class source_type__class(const struct source_type *type)
{
	if (type->is_array || type->nr_pointers)
		return type->is_array ? TYPE_ARRAY : TYPE_POINTER;
	switch (type->description) {
	case DESCRIBED_BY_DWARF:
		return dwarf_class(type->dwarf);
	case DESCRIBED_BY_BTF:
		return btf_class(plain_btf(type));
	case DESCRIBED_BY_C:
		return type->integer.size ? TYPE_INTEGER : TYPE_VOID;
	default:
		return TYPE_UNKNOWN;
	}
}

static bool is_in_dwarf(const struct source_type *type)
{
	return source_type__is_described(type) && type->description == DESCRIBED_BY_DWARF &&
	       type->dwarf.tag;
}

static bool is_in_btf(const struct source_type *type)
{
	return source_type__is_described(type) && type->description == DESCRIBED_BY_BTF;
}

bool source_type__is_reference(const struct source_type *type)
{
	return is_in_dwarf(type) && type__is_reference(&type->dwarf);
}

bool source_type__is_bool(const struct source_type *type)
{
	struct type dwarf = type->dwarf;

	if (is_in_btf(type))
		return btf_is_int(plain_btf(type)) &&
		       btf_int_encoding(plain_btf(type)) & BTF_INT_BOOL;
	return is_in_dwarf(type) ? type__is_bool(&dwarf) :
				   type->is_bool && source_type__class(type) == TYPE_INTEGER;
}

bool source_type__is_char(const struct source_type *type)
{
	Dwarf_Die die = type->dwarf.die;

	if (source_type__class(type) != TYPE_INTEGER || source_type__size(type) != 1)
		return false;
	if (is_in_btf(type))
		return streq(name_at(type->btf, plain_btf(type)->name_off), "char");
	return is_in_dwarf(type) ? streq(die__name(&die), "char") : type->is_char;
}

enum source_language source_type__language(const struct source_type *type)
{
	Dwarf_Die die = type->dwarf.die;

	return is_in_dwarf(type) ? die__language(&die) : LANGUAGE_C;
}

u64 source_type__size(const struct source_type *type)
{
	struct type dwarf = type->dwarf;
	u64 size = type->integer.size;

	if (type->nr_pointers)
		size = sizeof(u64);
	else if (type->description == DESCRIBED_BY_DWARF)
		size = type__size(&dwarf);
	else if (type->description == DESCRIBED_BY_BTF)
		size = max((s64)btf__resolve_size(type->btf, type->btf_id), (s64)0);
	return type->is_array ? size * type->count : size;
}

static char *name_in_btf(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	bool is_const = false;
	STRBUF(stars);

	for (int i = 0; type && i < MAX_TYPE_DEPTH; i++) {
		if (btf_is_ptr(type) || btf_is_array(type))
			strbuf__addstr(&stars, btf_is_ptr(type) ? "*" : "[]");
		else if (!btf_is_mod(type))
			break;
		is_const = btf_is_const(type) || (is_const && btf_is_mod(type));
		type = btf__type_by_id(btf,
				       btf_is_array(type) ? btf_array(type)->type : type->type);
	}
	type = type ?: btf__type_by_id(btf, 0);
	return xasprintf("%s%s%s%s%s", is_const ? "const " : "",
			 btf_is_struct(type) || btf_is_fwd(type) ? "struct " :
			 btf_is_union(type)                      ? "union " :
			 btf_is_any_enum(type)                   ? "enum " :
								   "",
			 btf_is_void(type)       ? "void" :
			 btf_is_func_proto(type) ? "function" :
			 type->name_off          ? name_at(btf, type->name_off) :
						   "{...}",
			 stars.len ? " " : "", strbuf__str(&stars));
}

static char *own_name(const struct source_type *type)
{
	struct type dwarf = type->dwarf;

	switch (type->description) {
	case DESCRIBED_BY_DWARF:
		return type__name(&dwarf);
	case DESCRIBED_BY_BTF:
		return name_in_btf(type->btf, type->btf_id);
	case DESCRIBED_BY_C:
		return xstrdup(!type->integer.size ? "void" :
			       type->is_char       ? "char" :
						     value_type__name(type->integer));
	default:
		return xstrdup(*type->name ? type->name : "an unknown type");
	}
}

char *source_type__name(const struct source_type *type)
{
	__autofree char *own = own_name(type);
	STRBUF(name);

	strbuf__addf(&name, "%s%s", own, type->nr_pointers ? " " : "");
	for (u32 i = 0; i < type->nr_pointers; i++)
		strbuf__addch(&name, '*');
	if (type->is_array)
		strbuf__addf(&name, "[%.0" PRIu64 "]", type->count);
	return strbuf__detach(&name);
}

struct source_type source_type__element(const struct source_type *type, u64 *count)
{
	struct source_type element = *type;

	*count = type->is_array ? type->count : 0;
	if (type->is_array) {
		element.is_array = false;
		element.count = 0;
	} else if (type->nr_pointers) {
		element.nr_pointers--;
	} else if (type->description == DESCRIBED_BY_DWARF) {
		element.dwarf = type__element(&element.dwarf, count);
	} else if (type->description == DESCRIBED_BY_BTF) {
		const struct btf_type *plain = plain_btf(type);

		element.btf_id = btf_is_array(plain) ? btf_array(plain)->type : plain->type;
		*count = btf_is_array(plain) ? btf_array(plain)->nelems : 0;
	}
	if (element.description == DESCRIBED_BY_NAME && !element.nr_pointers)
		source_type__find_in_btf(&element, kernel_btf__get(), type->name);
	return element;
}

struct error *source_type__complete(struct source_type *type)
{
	__autofree char *name = NULL;

	if (is_in_dwarf(type))
		return type__complete(type->info, &type->dwarf);
	if (!is_in_btf(type) || !btf_is_fwd(plain_btf(type)))
		return NULL;
	name = source_type__name(type);
	if (!source_type__find_in_btf(type, type->btf, name))
		return error__new(ENOENT, "BTF does not give the members of '%s'", name);
	return NULL;
}

static void describe_dwarf(struct type *type, struct value_style *style)
{
	Dwarf_Attribute attr;
	Dwarf_Word number;

	style->is_float = type__is_float(type);
	if (type__is_binary_float(type))
		value_style__set_float(style, type__size(type));
	style->is_number = type->tag == DW_TAG_enumeration_type ||
			   type->tag == DW_TAG_subrange_type ||
			   (type->tag == DW_TAG_base_type && !type__is_float(type));
	if (type->tag != DW_TAG_enumeration_type)
		return;
	die__for_each_child(child, &type->die) {
		if (dwarf_attr(&child, DW_AT_const_value, &attr) &&
		    !dwarf_formudata(&attr, &number))
			value_style__add(style, dwarf_diename(&child), number);
	}
}

static struct value_type describe_btf(const struct btf *btf, const struct btf_type *type,
				      struct value_style *style)
{
	bool is_signed = btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED :
					    btf_is_any_enum(type) && btf_kflag(type);

	style->is_number = btf_is_int(type) || btf_is_any_enum(type);
	for (u16 i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
		value_style__add(style, name_at(btf, btf_enum(type)[i].name_off),
				 btf_enum(type)[i].val);
	for (u16 i = 0; btf_is_enum64(type) && i < btf_vlen(type); i++)
		value_style__add(style, name_at(btf, btf_enum64(type)[i].name_off),
				 btf_enum64_value(btf_enum64(type) + i));
	return (struct value_type){ .kind = is_signed ? VALUE_SIGNED : VALUE_HEX,
				    .size = btf_is_ptr(type) ? 8 : type->size };
}

struct value_type source_type__scalar(const struct source_type *type, struct value_style *style)
{
	struct value_type scalar = { .kind = VALUE_HEX, .size = 8 };
	struct type dwarf = type->dwarf;

	if (is_in_btf(type))
		return describe_btf(type->btf, plain_btf(type), style);
	if (is_in_dwarf(type)) {
		type__as_scalar(&dwarf, &scalar);
		describe_dwarf(&dwarf, style);
	} else if (source_type__class(type) == TYPE_INTEGER) {
		scalar = type->integer;
		style->is_number = scalar.kind != VALUE_HEX;
	}
	return scalar;
}

static struct error *add_part(struct debuginfo *info, Dwarf_Die *die, struct type_parts *parts)
{
	struct type_part part = { .name = die__name(die),
				  .type = source_type__of_dwarf(info, type__of(die)),
				  .nr_bits = die__number(die, DW_AT_bit_size, 0) };

	if (parts->list.nr == MAX_PARTS)
		return error__new(E2BIG, "a struct has more than %d members", MAX_PARTS);
	if (!die__member_position(die, &part.first_bit))
		return error__new(ENOTSUP, "it has a virtual base, which is not followed");
	array__add(&parts->list, part);
	return NULL;
}

static struct error *add_variants(struct debuginfo *info, Dwarf_Die *choice,
				  struct type_parts *parts)
{
	Dwarf_Die tag;

	parts->are_variants = true;
	if (die__follow(choice, DW_AT_discr, &tag)) {
		struct type type = type__of(&tag);

		parts->tag_nr_bits = 8 * type__size(&type);
		if (!die__member_position(&tag, &parts->tag_first_bit) || parts->tag_nr_bits > 64)
			return error__new(ENOTSUP, "its tag has more than 64 bits");
	}
	die__for_each_child(variant, choice) {
		Dwarf_Die member;
		struct type_part *part;

		if (dwarf_tag(&variant) != DW_TAG_variant || !die__first_child(&variant, &member))
			continue;
		TRY(add_part(info, &member, parts));
		part = &parts->list.v[parts->list.nr - 1];
		part->has_tag = parts->tag_nr_bits && dwarf_hasattr(&variant, DW_AT_discr_value);
		if (part->has_tag)
			part->tag = die__number(&variant, DW_AT_discr_value, 0) &
				    UINT64_MAX >> (64 - parts->tag_nr_bits);
	}
	return NULL;
}

struct error *source_type__list_parts(const struct source_type *type, struct type_parts *parts)
{
	const struct btf_type *plain = is_in_btf(type) ? plain_btf(type) : NULL;
	Dwarf_Die die = type->dwarf.die;

	for (u32 i = 0; plain && i < btf_vlen(plain); i++) {
		const struct btf_member *member = &btf_members(plain)[i];

		array__add(&parts->list, { .name = name_at(type->btf, member->name_off),
					   .type = source_type__of_btf(type->btf, member->type),
					   .first_bit = btf_member_bit_offset(plain, i),
					   .nr_bits = btf_member_bitfield_size(plain, i) });
	}
	if (plain)
		return NULL;
	die__for_each_child(child, &die) {
		if (dwarf_tag(&child) == DW_TAG_variant_part && parts->list.nr)
			return error__new(ENOTSUP, "it is a record with variants");
		if (dwarf_tag(&child) == DW_TAG_variant_part)
			return add_variants(type->info, &child, parts);
		if (die__is_part(&child))
			TRY(add_part(type->info, &child, parts));
	}
	return NULL;
}

struct source_type source_type__argument(const struct source_type *type)
{
	Dwarf_Die die = type->dwarf.die;

	if (!is_in_dwarf(type))
		return (struct source_type){ 0 };
	die__for_each_child(child, &die) {
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
			return source_type__of_dwarf(type->info, type__of(&child));
	}
	return (struct source_type){ 0 };
}
