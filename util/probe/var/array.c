// SPDX-License-Identifier: GPL-2.0-only
/*
 * In Fortran and Ada each index has its own lower bound, and the first index may be the one that
 * varies fastest. An element is at
 *
 *	data + (index[0] - lower[0]) * stride[0] + (index[1] - lower[1]) * stride[1] + ...
 *
 * Unless the DWARF gives the strides, each is the size of an element times the lengths of the
 * faster dimensions. If every term is a constant, the element is a fixed offset from the array.
 *
 * Otherwise the fetch computes the sum at each hit. A term may then be a variable of the function,
 * as for Fortran's a(n, m), or be read from a descriptor. A descriptor is what the variable itself
 * holds for an allocatable or assumed-shape array, and for Ada's unconstrained arrays, where GNAT
 * calls it a fat pointer. A fetch cannot branch, so it checks an index by dividing by the result of
 * the comparison: an index that is out of bounds divides by zero, and is a failed read.
 */
#include "probe/var/array.h"

#include <inttypes.h>

#include "probe/var/dwarf-expr.h"
#include "probe/var/scalar.h"

#define NO_BOUNDS "is in an array whose bounds are not yet computed here, or are optimized out"

/* A bound or a stride. */
struct term {
	enum {
		TERM_UNKNOWN,
		TERM_CONSTANT,
		TERM_COMPUTED
	} kind;
	s64 value;
	Dwarf_Attribute attr;
};

struct dimension {
	struct type index_type;
	struct term lower, upper, stride; /* the stride is in bytes */
	s64 index;
};

struct array_access {
	struct location location; /* of the array, or of its descriptor */
	int mark; /* of that address on the fetch's stack, if the location is in memory */
	struct type type;
	bool is_fat_pointer, has_descriptor;
	u64 element_bits;
	unsigned int rank;
	struct dimension dimensions[ARRAY_MAX_RANK]; /* the slowest first */
};

/* A type in one of dwz's partial units has no language, so then the function's is taken. */
static s64 default_lower_bound(const struct site_frame *frame, struct type *type)
{
	return die__default_lower_bound(&type->die, &frame->site->scope->instance.die);
}

/* GNAT's fat pointer is a struct that starts with P_ARRAY, a pointer to the array. */
static struct type unwrap_fat_pointer(struct type *type)
{
	struct type pointer;

	if (type->tag != DW_TAG_structure_type)
		return *type;
	die__for_each_child(child, &type->die) {
		if (dwarf_tag(&child) != DW_TAG_member)
			continue;
		pointer = type__of(&child);
		if (streq(die__name(&child), "P_ARRAY") && type__is_pointer(&pointer))
			return type__of(&pointer.die);
		break;
	}
	return *type;
}

unsigned int bounded_array__rank(const struct site_frame *frame, struct type *type)
{
	unsigned int rank = 0;
	struct type array;

	if (!type->tag || !default_lower_bound(frame, type))
		return 0;
	array = unwrap_fat_pointer(type);
	if (array.tag != DW_TAG_array_type)
		return 0;
	die__for_each_child(child, &array.die)
		rank++;
	return min(rank, (unsigned int)ARRAY_MAX_RANK);
}

static struct term read_term(Dwarf_Die *die, unsigned int attribute)
{
	struct term term = { .kind = TERM_UNKNOWN };
	Dwarf_Word value;

	if (!dwarf_attr(die, attribute, &term.attr))
		return term;
	term.kind = dwarf_formudata(&term.attr, &value) ? TERM_COMPUTED : TERM_CONSTANT;
	term.value = term.kind == TERM_CONSTANT ? (s64)value : 0;
	return term;
}

/* Pushes SIZE bytes of the descriptor. */
static void load_from_descriptor(void *ctx, u64 offset, u32 size)
{
	struct array_access *array = ctx;
	struct location part = array->location;

	if (!array->has_descriptor)
		emit__fail(&part.frame->out, NO_BOUNDS);
	if (part.kind == LOCATION_MEMORY)
		emit__pick_marked(&part.frame->out, array->mark);
	part.offset += offset;
	location__load(&part, 0, 8 * size, false, 0);
}

static bool is_in_function(const struct site_frame *frame, Dwarf_Die *die)
{
	DIE_WALK(walk, &frame->site->scope->instance.function);

	die_walk__for_each(each, &walk) {
		if (each->addr == die->addr)
			return true;
		walk.skip_children = dwarf_tag(each) == DW_TAG_subprogram;
	}
	return false;
}

static void push_variable(struct site_frame *frame, Dwarf_Die *variable)
{
	struct type type = type__of(variable);
	struct site_frame saved = *frame;
	struct value_type scalar;
	struct location location;

	/* An enclosing function's variable is in another frame. */
	if (!is_in_function(frame, variable) || !type__as_scalar(&type, &scalar) ||
	    dwarf_tag(variable) == DW_TAG_member) {
		emit__fail(&frame->out, NO_BOUNDS);
		return;
	}
	location__init(&location, frame, variable);
	location__load(&location, 0, 8 * scalar.size, scalar.kind == VALUE_SIGNED, 0);
	frame->is_parameter = saved.is_parameter;
	frame->is_list = saved.is_list;
	frame->is_address = saved.is_address;
}

/* TYPE is that of the term, or NULL for a whole word. */
static void push_term(struct array_access *array, struct term *term, struct type *type)
{
	struct expr_object object = { load_from_descriptor, array };
	struct site_frame *frame = array->location.frame;
	struct value_type scalar;
	Dwarf_Die variable;
	Dwarf_Op *ops;
	size_t nr;

	if (term->kind == TERM_CONSTANT) {
		emit__op(&frame->out, FETCH_CONST, term->value);
	} else if (term->kind == TERM_COMPUTED && dwarf_formref_die(&term->attr, &variable)) {
		push_variable(frame, &variable);
	} else if (term->kind == TERM_COMPUTED && !dwarf_getlocation(&term->attr, &ops, &nr) &&
		   (array->has_descriptor || is_in_function(frame, &array->type.die) ||
		    die__is_fortran(&frame->site->scope->instance.die))) {
		dwarf_expr__push_for_object(frame, &term->attr, ops, nr, &object);
		if (type && type__as_scalar(type, &scalar))
			emit__extract(&frame->out, 0, 8 * scalar.size, scalar.kind == VALUE_SIGNED);
	} else {
		emit__fail(&frame->out, NO_BOUNDS);
	}
}

/* Forgets a bound that cannot be read at this site, by trying it in a fetch that is thrown away. */
static void check_readable(struct array_access *array, struct term *term)
{
	__cleanup(fetch__release) struct fetch trial = { 0 };
	struct emitter *out = &array->location.frame->out, saved = *out;

	if (term->kind != TERM_COMPUTED || array->has_descriptor)
		return;
	*out = (struct emitter){ &trial, .user_memory = saved.user_memory, .unsure = saved.unsure };
	push_term(array, term, NULL);
	if (emit__failed(out))
		term->kind = TERM_UNKNOWN;
	*out = saved;
}

/* The number of enumerators of TYPE whose value is below VALUE. */
static s64 position_of(struct type *type, s64 value)
{
	s64 position = 0;

	die__for_each_child(child, &type->die)
		position += (s64)die__number(&child, DW_AT_const_value, 0) < value;
	return position;
}

/* Ada's enumerations may have gaps between their values, but an array over one has none. */
static struct error *use_positions(struct dimension *dimension, const char *name)
{
	struct type *type = &dimension->index_type;

	if (position_of(type, dimension->index + 1) == position_of(type, dimension->index))
		return error__new(ERANGE, "the index of '%s' has no value %" PRId64, name,
				  dimension->index);
	if (dimension->lower.kind != TERM_CONSTANT || dimension->upper.kind != TERM_CONSTANT) {
		s64 nr = position_of(type, INT64_MAX);

		if (position_of(type, nr) - position_of(type, 0) == nr)
			return NULL;
		return error__new(ENOTSUP, "the index of '%s' has gaps, and bounds that vary",
				  name);
	}
	dimension->index = position_of(type, dimension->index);
	dimension->lower.value = position_of(type, dimension->lower.value);
	dimension->upper.value = position_of(type, dimension->upper.value);
	return NULL;
}

static struct error *read_dimension(struct array_access *array, Dwarf_Die *subrange,
				    struct dimension *dimension, const char *name)
{
	struct term *lower = &dimension->lower, *upper = &dimension->upper;
	struct term count = read_term(subrange, DW_AT_count);
	struct type *type = &dimension->index_type;
	bool is_endless;

	if (dwarf_tag(subrange) != DW_TAG_subrange_type ||
	    dwarf_hasattr(subrange, DW_AT_bit_stride))
		return error__new(ENOTSUP, "'%s' has no fixed rank, or an unusual kind of index",
				  name);
	*type = type__of(subrange);
	for (int i = 0; i < DIE_MAX_DEPTH && type->tag == DW_TAG_subrange_type; i++)
		*type = type__of(&type->die);
	*lower = read_term(subrange, DW_AT_lower_bound);
	*upper = read_term(subrange, DW_AT_upper_bound);
	dimension->stride = read_term(subrange, DW_AT_byte_stride);
	if (lower->kind == TERM_UNKNOWN)
		*lower = (struct term){ TERM_CONSTANT,
					.value = default_lower_bound(array->location.frame,
								     &array->type) };
	if (count.kind == TERM_CONSTANT && lower->kind == TERM_CONSTANT)
		*upper = (struct term){ TERM_CONSTANT,
					.value = (u64)lower->value + count.value - 1 };
	check_readable(array, lower);
	check_readable(array, upper);

	/* Older Fortran writes a(1) for a(*). */
	is_endless = dimension == array->dimensions && upper->kind == TERM_CONSTANT &&
		     upper->value == 1 && lower->value == 1 &&
		     die__is_fortran(&array->location.frame->site->scope->instance.die) &&
		     array->location.frame->is_parameter;
	if (is_endless)
		upper->kind = TERM_UNKNOWN;
	if (lower->kind == TERM_CONSTANT && dimension->index < lower->value)
		return error__new(ERANGE,
				  "that index of '%s' starts at %" PRId64
				  ", so there is no [%" PRId64 "]",
				  name, lower->value, dimension->index);
	if (upper->kind == TERM_CONSTANT && dimension->index > upper->value)
		return error__new(ERANGE,
				  "that index of '%s' ends at %" PRId64 ", so there is no [%" PRId64
				  "]",
				  name, upper->value, dimension->index);
	return type->tag == DW_TAG_enumeration_type ? use_positions(dimension, name) : NULL;
}

/* 0 if it is not a constant. */
static u64 element_bits(struct array_access *array)
{
	Dwarf_Die *die = &array->type.die;
	struct type element = type__of(die);

	if (dwarf_hasattr(die, DW_AT_bit_stride))
		return die__number(die, DW_AT_bit_stride, 0);
	if (dwarf_hasattr(die, DW_AT_byte_stride))
		return 8 * die__number(die, DW_AT_byte_stride, 0);
	return 8 *
	       type__size_from(&element, default_lower_bound(array->location.frame, &array->type));
}

static struct error *read_array(struct array_access *array, const s64 *indexes, const char *name)
{
	Dwarf_Die *die = &array->type.die;
	bool is_fortran = die__is_fortran(&array->location.frame->site->scope->instance.die);
	bool is_by_column =
		die__number(die, DW_AT_ordering,
			    is_fortran ? DW_ORD_col_major : DW_ORD_row_major) == DW_ORD_col_major;
	unsigned int nr = 0;

	array->has_descriptor = array->is_fat_pointer || dwarf_hasattr(die, DW_AT_data_location);
	array->element_bits = element_bits(array);
	die__for_each_child(child, die) {
		struct dimension *dimension;

		if (nr == array->rank)
			return error__new(E2BIG, "'%s' has more than %u dimensions", name, nr);
		dimension = &array->dimensions[is_by_column ? array->rank - 1 - nr : nr];
		dimension->index = indexes[nr++];
		TRY(read_dimension(array, &child, dimension, name));
		if (!array->element_bits && dimension->stride.kind == TERM_UNKNOWN)
			return error__new(EINVAL, "the elements of '%s' have no known size", name);
	}
	return NULL;
}

/* The element's distance in bits from the start of the array, if nothing in it can vary. */
static bool find_fixed_offset(const struct array_access *array, u64 *bits)
{
	u64 position = 0;

	for (unsigned int i = 0; i < array->rank; i++) {
		const struct dimension *dimension = &array->dimensions[i];

		if (dimension->lower.kind != TERM_CONSTANT ||
		    dimension->stride.kind != TERM_UNKNOWN ||
		    dimension->upper.kind == TERM_COMPUTED ||
		    (i && dimension->upper.kind == TERM_UNKNOWN))
			return false;
		position *= (u64)dimension->upper.value - dimension->lower.value + 1;
		position += (u64)dimension->index - dimension->lower.value;
	}
	*bits = position * array->element_bits;
	return !array->has_descriptor;
}

/* Pushes the index less its lower bound, and makes the fetch fail if it is out of bounds. */
static void push_position(struct array_access *array, struct dimension *dimension)
{
	struct emitter *out = &array->location.frame->out;

	emit__op(out, FETCH_CONST, dimension->index);
	push_term(array, &dimension->lower, &dimension->index_type);
	emit__op(out, FETCH_SUB, 0);
	if (dimension->lower.kind == TERM_COMPUTED) {
		emit__op(out, FETCH_PICK, 0);
		emit__with(out, FETCH_GE, 0);
		emit__op(out, FETCH_UDIV, 0);
	}
	if (dimension->upper.kind == TERM_COMPUTED) {
		push_term(array, &dimension->upper, &dimension->index_type);
		emit__with(out, FETCH_GE, dimension->index);
		emit__op(out, FETCH_UDIV, 0);
	}
}

/* Pushes the element's distance in bytes from the start of the data. */
static void push_offset(struct array_access *array)
{
	bool has_strides = array->dimensions->stride.kind != TERM_UNKNOWN;
	struct emitter *out = &array->location.frame->out;

	for (unsigned int i = 0; i < array->rank; i++) {
		struct dimension *dimension = &array->dimensions[i];

		if (has_strides != (dimension->stride.kind != TERM_UNKNOWN))
			emit__fail(out, NO_BOUNDS);
		if (i && !has_strides) {
			push_term(array, &dimension->upper, &dimension->index_type);
			push_term(array, &dimension->lower, &dimension->index_type);
			emit__op(out, FETCH_SUB, 0);
			emit__add(out, 1);
			emit__op(out, FETCH_MUL, 0);
		}
		push_position(array, dimension);
		if (has_strides) {
			push_term(array, &dimension->stride, NULL);
			emit__op(out, FETCH_MUL, 0);
		}
		if (i)
			emit__op(out, FETCH_ADD, 0);
	}
	if (!has_strides)
		emit__with(out, FETCH_MUL, array->element_bits / 8);
}

static void push_element_address(struct array_access *array)
{
	struct term data = read_term(&array->type.die, DW_AT_data_location);
	struct emitter *out = &array->location.frame->out;
	bool is_marked = array->has_descriptor && array->location.kind == LOCATION_MEMORY;

	if (is_marked)
		array->mark = emit__mark(out);
	if (array->is_fat_pointer)
		load_from_descriptor(array, 0, sizeof(u64));
	else if (array->has_descriptor)
		push_term(array, &data, NULL);
	else
		location__push_address(&array->location);
	push_offset(array);
	emit__op(out, FETCH_ADD, 0);
	if (is_marked) {
		emit__op(out, FETCH_SWAP, 0);
		emit__op(out, FETCH_DROP, 0);
	}
}

struct error *bounded_array__find_element(struct location *location, struct array_part *part,
					  const s64 *indexes, const char *name)
{
	struct array_access array = {
		.location = *location,
		.type = unwrap_fat_pointer(&part->type),
		.is_fat_pointer = part->type.tag != DW_TAG_array_type,
		.rank = bounded_array__rank(location->frame, &part->type),
	};
	u64 bits = 0;

	TRY(read_array(&array, indexes, name));
	if (find_fixed_offset(&array, &bits)) {
		bits += part->first_bit;
		location->offset += bits / 8;
	} else if (array.element_bits % 8 || part->first_bit) {
		return error__new(ENOTSUP, "'%s' is packed, and has bounds that vary", name);
	} else {
		push_element_address(&array);
		*location = (struct location){ .frame = location->frame, .kind = LOCATION_MEMORY };
	}
	*part = (struct array_part){ type__of(&array.type.die), bits % 8, 0 };
	if (array.element_bits && array.element_bits < 8 * min(type__size(&part->type), 8UL))
		part->nr_bits = array.element_bits;
	return NULL;
}
