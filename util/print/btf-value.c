// SPDX-License-Identifier: GPL-2.0-only
/* The types come from the user's object, so every access is checked against the data's size. */
#include "print/btf-value.h"

#include <ctype.h>

#include "base/text.h"
#include "print/histogram.h"
#include "print/text.h"
#include "profile/counter.h"

#define MAX_DEPTH 32
/* Unions within unions can show the same bytes in billions of ways. The rest is shown as bytes. */
#define FREE_STRUCTS 4096
#define MAX_STRUCTS_PER_BYTE 16

struct walk {
	unsigned int depth;
	u64 *structs_left;
	bool is_key;
};

#define NEW_WALK(value, is_key) \
	((struct walk){ 0, &(u64){ FREE_STRUCTS + MAX_STRUCTS_PER_BYTE * (value)->size }, is_key })

static struct walk deeper(struct walk walk)
{
	walk.depth++;
	return walk;
}

static bool may_enter(struct walk walk)
{
	return walk.depth < MAX_DEPTH && *walk.structs_left;
}

/* struct perf_stack: the frames fill the rest of it. */
struct stack_head {
	u32 pid, nr;
};

static void print_value(const struct btf_value *value, const struct btf_printer *printer,
			u32 nr_bits, u32 first_bit, struct walk walk);

/* Without typedefs and qualifiers; NULL if there is no such type. */
static const struct btf_type *plain_type(const struct btf *btf, u32 id)
{
	int plain = btf && id ? btf__resolve_type(btf, id) : -1;

	return plain > 0 ? btf__type_by_id(btf, plain) : NULL;
}

static const char *name_at(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static bool is_struct_named(const struct btf_value *value, const char *name)
{
	const struct btf_type *type = plain_type(value->btf, value->type_id);

	return type && btf_is_struct(type) && streq(name_at(value->btf, type->name_off), name);
}

/* Its size is 0 if it does not lie within VALUE. */
static struct btf_value part_of(const struct btf_value *value, u32 type_id, u64 offset)
{
	s64 size = btf__resolve_size(value->btf, type_id);
	struct btf_value part = *value;

	part.type_id = type_id;
	part.size = size > 0 && offset + size <= value->size ? size : 0;
	part.data = (const char *)value->data + (part.size ? offset : 0);
	return part;
}

static const char *copy_at(const struct btf_value *value, size_t index)
{
	return (const char *)value->data + index * value->stride;
}

static bool is_zero(const char *bytes, size_t size)
{
	return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* For a per-CPU value that cannot be added up, the first CPU's copy that is in use is shown. */
static const char *used_copy(const struct btf_value *value)
{
	for (size_t i = 0; i < value->nr_copies; i++) {
		if (!is_zero(copy_at(value, i), value->size))
			return copy_at(value, i);
	}
	return value->data;
}

static u64 load_bits(const char *data, size_t size, u32 nr_bits, u32 first_bit, bool is_signed)
{
	return nr_bits ? print__load_bits(data, first_bit, nr_bits, is_signed) :
			 print__load(data, size, is_signed);
}

static u64 sum_bits(const struct btf_value *value, u32 nr_bits, u32 first_bit, bool is_signed)
{
	u64 sum = 0;

	for (size_t i = 0; i < max(value->nr_copies, (size_t)1); i++)
		sum += load_bits(copy_at(value, i), value->size, nr_bits, first_bit, is_signed);
	return sum;
}

static void print_integer(const struct btf_printer *printer, u64 number, bool is_signed)
{
	if (is_signed)
		print__s64(printer->out, (s64)number);
	else
		print__u64(printer->out, number);
}

static void print_enum(const struct btf_value *value, const struct btf_type *type, u64 number,
		       const struct btf_printer *printer)
{
	for (u16 i = 0; i < btf_vlen(type); i++) {
		bool wide = btf_is_enum64(type);

		if (wide ? btf_enum64_value(btf_enum64(type) + i) == number :
			   (u32)btf_enum(type)[i].val == (u32)number) {
			print__name(printer->out,
				    name_at(value->btf, wide ? btf_enum64(type)[i].name_off :
							       btf_enum(type)[i].name_off),
				    printer->json);
			return;
		}
	}
	print_integer(printer, number, btf_kflag(type));
}

static void print_float(const struct btf_value *value, const struct btf_printer *printer)
{
	double sum = 0;

	for (size_t i = 0; i < max(value->nr_copies, (size_t)1); i++)
		sum += print__load_float(copy_at(value, i), value->size);
	print__float(printer->out, sum, value->size, printer->json);
}

static void load_histogram(const struct btf_value *value, u64 *counts)
{
	struct btf_value bucket = *value;

	bucket.size = sizeof(*counts);
	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
		bucket.data = (const char *)value->data + i * bucket.size;
		counts[i] = sum_bits(&bucket, 0, 0, false);
	}
}

static bool is_histogram(const struct btf_value *value)
{
	return value->size == HISTOGRAM_BUCKETS * sizeof(u64) &&
	       is_struct_named(value, BTF_VALUE_HISTOGRAM);
}

static void print_histogram(const struct btf_value *value, const struct btf_printer *printer)
{
	struct histogram histogram = { 0 };

	load_histogram(value, histogram.counts);
	print__histogram(printer->json ? printer->out : printer->below, &histogram, printer->json);
	if (!printer->json)
		strbuf__addf(printer->out, "<histogram of %lld>",
			     (long long)btf_value__weight(value));
}

static void print_stack(const struct btf_value *value, const struct btf_printer *printer)
{
	__autofree struct stack_head *head = xmemdup(used_copy(value), value->size);
	size_t nr = min((size_t)head->nr, (value->size - sizeof(*head)) / sizeof(u64));
	struct code_address at = { .pid = (pid_t)head->pid, .time_ns = printer->time_ns };

	symbolizer__print_stack(printer->symbolizer, at, (const u64 *)(head + 1), nr, printer->json,
				printer->json ? printer->out : printer->below);
	if (!printer->json)
		strbuf__addstr(printer->out, "<stack>");
}

static bool is_whole_stack(const struct btf_value *value)
{
	return value->size == sizeof(u64) && is_struct_named(value, BTF_VALUE_WHOLE_STACK);
}

static void print_whole_stack(const struct btf_value *value, const struct btf_printer *printer)
{
	symbolizer__print_id(printer->symbolizer, print__load(used_copy(value), value->size, false),
			     true, printer->json, printer->json ? printer->out : printer->below);
	if (!printer->json)
		strbuf__addstr(printer->out, "<stack>");
}

static void print_members(const struct btf_value *value, const struct btf_type *type,
			  const struct btf_printer *printer, struct walk walk)
{
	--*walk.structs_left;
	for (u16 i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		const struct btf_type *its = plain_type(value->btf, member->type);
		const char *name = name_at(value->btf, member->name_off);
		u32 bit = btf_member_bit_offset(type, i),
		    nr_bits = btf_member_bitfield_size(type, i);
		struct btf_value part = part_of(value, member->type, bit / 8);

		if (nr_bits) {
			part.size = DIV_ROUND_UP(bit % 8 + nr_bits, 8);
			part.size = bit / 8 + part.size <= value->size ? part.size : 0;
			part.data = (const char *)value->data + (part.size ? bit / 8 : 0);
		}
		if (*name && part.size) {
			print__key(printer->out, name, printer->json);
			print_value(&part, printer, nr_bits, bit % 8, deeper(walk));
		} else if (part.size && its && btf_is_composite(its) && may_enter(walk)) {
			print_members(&part, its, printer, deeper(walk));
		}
	}
}

/* An array of `unsigned char` is text only if it looks so. */
static bool is_text(const struct btf_value *value, const struct btf_type *element)
{
	const char *text = used_copy(value);
	size_t len = strnlen(text, value->size);

	if (streq(name_at(value->btf, element->name_off), "char"))
		return true;
	for (size_t i = 0; i < len; i++) {
		if (!isprint((u8)text[i]))
			return false;
	}
	return len >= 2 && len < value->size && is_zero(text + len, value->size - len);
}

/*
 * In a map key, the bytes after the NUL are shown too, since they can be all that tells two rows
 * apart.
 */
static void print_text(const struct btf_value *value, const struct btf_printer *printer,
		       bool is_key)
{
	const char *text = used_copy(value);
	size_t len = is_key ? value->size : strnlen(text, value->size);

	while (len && !text[len - 1])
		len--;
	print__chars(printer->out, text, len, printer->json);
}

static void print_array(const struct btf_value *value, const struct btf_array *array,
			const struct btf_printer *printer, struct walk walk)
{
	const struct btf_type *element = plain_type(value->btf, array->type);
	size_t step = part_of(value, array->type, 0).size;

	if (element && btf_is_int(element) && step == 1 && is_text(value, element)) {
		print_text(value, printer, walk.is_key);
		return;
	}
	strbuf__addch(printer->out, '[');
	for (size_t i = 0; step && i < value->size / step; i++) {
		struct btf_value part = part_of(value, array->type, i * step);

		if (i)
			strbuf__addch(printer->out, ',');
		print_value(&part, printer, 0, 0, deeper(walk));
	}
	strbuf__addch(printer->out, ']');
}

static bool is_signed_int(const struct btf_type *type)
{
	return type && btf_is_int(type) && (btf_int_encoding(type) & BTF_INT_SIGNED);
}

static void print_value(const struct btf_value *value, const struct btf_printer *printer,
			u32 nr_bits, u32 first_bit, struct walk walk)
{
	const struct btf_type *type = plain_type(value->btf, value->type_id);
	bool fits = value->size && value->size <= sizeof(u64) && walk.depth < MAX_DEPTH;

	if (fits && type && btf_is_int(type) && (btf_int_encoding(type) & BTF_INT_BOOL)) {
		strbuf__addstr(printer->out,
			       sum_bits(value, nr_bits, first_bit, false) ? "true" : "false");
	} else if (fits && (type ? btf_is_int(type) : !(value->size & (value->size - 1)))) {
		print_integer(printer, sum_bits(value, nr_bits, first_bit, is_signed_int(type)),
			      is_signed_int(type));
	} else if (fits && type && btf_is_any_enum(type)) {
		print_enum(value, type,
			   load_bits(used_copy(value), value->size, nr_bits, first_bit,
				     btf_kflag(type)),
			   printer);
	} else if (fits && type && btf_is_ptr(type)) {
		(printer->json ? print__u64 : print__hex)(
			printer->out, print__load(used_copy(value), value->size, false));
	} else if (type && btf_is_float(type) &&
		   (value->size == sizeof(float) || value->size == sizeof(double))) {
		print_float(value, printer);
	} else if (is_histogram(value)) {
		print_histogram(value, printer);
	} else if (printer->symbolizer && value->size > sizeof(struct stack_head) &&
		   is_struct_named(value, BTF_VALUE_STACK)) {
		print_stack(value, printer);
	} else if (printer->symbolizer && is_whole_stack(value)) {
		print_whole_stack(value, printer);
	} else if (type && btf_is_array(type) && may_enter(walk)) {
		print_array(value, btf_array(type), printer, walk);
	} else if (type && btf_is_composite(type) && may_enter(walk)) {
		strbuf__addch(printer->out, '{');
		print_members(value, type, printer, walk);
		strbuf__addch(printer->out, '}');
	} else {
		print__bytes(printer->out, used_copy(value), value->size, printer->json);
	}
}

void btf_value__print(const struct btf_value *value, const struct btf_printer *printer)
{
	print_value(value, printer, 0, 0, NEW_WALK(value, false));
}

void btf_value__print_key(const struct btf_value *value, const struct btf_printer *printer)
{
	print_value(value, printer, 0, 0, NEW_WALK(value, true));
}

void btf_value__print_members(const struct btf_value *value, const struct btf_printer *printer)
{
	const struct btf_type *type = plain_type(value->btf, value->type_id);

	if (type && btf_is_composite(type) && !is_histogram(value) && !is_whole_stack(value) &&
	    !is_struct_named(value, BTF_VALUE_STACK)) {
		print_members(value, type, printer, NEW_WALK(value, false));
	} else {
		print__key(printer->out, "value", printer->json);
		btf_value__print(value, printer);
	}
}

bool btf_value__is_open_ended(const struct btf_value *value)
{
	const struct btf_type *type = plain_type(value->btf, value->type_id);

	if (!type || !btf_is_struct(type) || !btf_vlen(type))
		return false;
	type = plain_type(value->btf, btf_members(type)[btf_vlen(type) - 1].type);
	return type && btf_is_array(type) && !btf_array(type)->nelems;
}

static bool unify_stacks(const struct btf_value *value, char *data, struct stack_counter *stacks,
			 struct walk walk)
{
	const struct btf_type *type = plain_type(value->btf, value->type_id);
	bool is_array = type && btf_is_array(type), found = false;
	size_t nr_parts = type && btf_is_struct(type) ? btf_vlen(type) : 0, step = 0;
	u64 id;

	if (is_whole_stack(value)) {
		id = stack_counter__first_id(stacks, print__load(data, sizeof(id), false));
		memcpy(data, &id, sizeof(id));
		return true;
	}
	if (!value->size || !may_enter(walk))
		return false;
	if (is_array) {
		step = part_of(value, btf_array(type)->type, 0).size;
		nr_parts = step < sizeof(id) ? 0 : value->size / step;
	}
	*walk.structs_left -= nr_parts > 0;
	for (size_t i = 0; i < nr_parts; i++) {
		size_t offset = is_array ? i * step : btf_member_bit_offset(type, i) / 8;
		struct btf_value part =
			part_of(value, is_array ? btf_array(type)->type : btf_members(type)[i].type,
				offset);

		found |= part.size && unify_stacks(&part, data + offset, stacks, deeper(walk));
	}
	return found;
}

bool btf_value__unify_stacks(const struct btf_value *value, char *data,
			     const struct symbolizer *symbolizer)
{
	return symbolizer && symbolizer->stacks &&
	       unify_stacks(value, data, symbolizer->stacks, NEW_WALK(value, true));
}

s64 btf_value__weight(const struct btf_value *whole)
{
	struct btf_value value = *whole;
	u64 counts[HISTOGRAM_BUCKETS], total = 0;

	for (unsigned int depth = 0; depth < MAX_DEPTH && value.size; depth++) {
		const struct btf_type *type = plain_type(value.btf, value.type_id);

		if (is_histogram(&value)) {
			load_histogram(&value, counts);
			for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
				total += counts[i];
			return (s64)total;
		}
		if (is_whole_stack(&value))
			break;
		if ((!type || btf_is_int(type)) && value.size <= sizeof(u64))
			return (s64)sum_bits(&value, 0, 0, is_signed_int(type));
		if (!type || !btf_is_composite(type) || !btf_vlen(type))
			break;
		value = part_of(&value, btf_members(type)->type, 0);
	}
	return 0;
}
