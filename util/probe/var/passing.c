// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/passing.h"

#include "probe/var/scalar.h"
#include "probe/var/site-scope.h"

#define MAX_PARTS 256

/* Lists the scalars of a type in `shape`. */
struct flattener {
	struct abi_shape *shape;
	int budget;     /* of types to visit; negative once the list has been cut short */
	bool is_repeat; /* within an element of an array other than the first */
};

static void flatten(struct flattener *flat, struct type *type, u64 offset);

static void add_field(struct flattener *flat, enum abi_field_kind kind, u64 first_bit, u64 nr_bits)
{
	array__add(&flat->shape->fields, { kind, first_bit, nr_bits, flat->is_repeat });
}

static void flatten_elements(struct flattener *flat, struct type *array, u64 offset)
{
	bool was_repeat = flat->is_repeat;
	u64 count;
	struct type element = type__element(array, &count);

	for (u64 i = 0; i < count && flat->budget >= 0; i++) {
		flatten(flat, &element, offset + i * type__size(&element));
		flat->is_repeat = true;
	}
	flat->is_repeat = was_repeat;
}

static void flatten_members(struct flattener *flat, struct type *type, u64 offset)
{
	die__for_each_child(child, &type->die) {
		u64 nr_bits = die__number(&child, DW_AT_bit_size, 0), first_bit;
		struct type part = type__of(&child);

		if (!die__is_part(&child) || flat->budget < 0 ||
		    !die__member_position(&child, &first_bit))
			continue;
		if (nr_bits)
			add_field(flat, ABI_BITS, 8 * offset + first_bit, nr_bits);
		else
			flatten(flat, &part, offset + first_bit / 8);
	}
}

static void flatten(struct flattener *flat, struct type *type, u64 offset)
{
	u64 first_bit = 8 * offset, nr_bits = 8 * type__size(type);

	if (--flat->budget < 0) {
		add_field(flat, ABI_TRUNCATED, first_bit, 0);
	} else if (die__flag(&type->die, DW_AT_GNU_vector)) {
		add_field(flat, ABI_VECTOR, first_bit, nr_bits);
	} else if (type->tag == DW_TAG_array_type) {
		flatten_elements(flat, type, offset);
	} else if (type__is_struct(type)) {
		flatten_members(flat, type, offset);
	} else if (die__number(&type->die, DW_AT_encoding, 0) == DW_ATE_complex_float) {
		add_field(flat, ABI_FLOAT, first_bit, nr_bits / 2);
		add_field(flat, ABI_FLOAT, first_bit + nr_bits / 2, nr_bits / 2);
	} else {
		add_field(flat, type__is_float(type) ? ABI_FLOAT : ABI_INTEGER, first_bit, nr_bits);
	}
}

/* A destructor, or a constructor that copies or moves, with a body from the source. */
static bool is_special_method(Dwarf_Die *method, Dwarf_Die *class)
{
	const char *name = die__name(method), *class_name = die__name(class);
	__autoarray struct die_list parameters = { 0 };
	size_t len = strcspn(class_name, "<");
	struct type source;

	if (dwarf_tag(method) != DW_TAG_subprogram || die__flag(method, DW_AT_artificial) ||
	    die__flag(method, DW_AT_deleted) ||
	    die__number(method, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
		return false;
	if (*name == '~')
		return true;
	die__parameters(method, &parameters);
	if (parameters.nr != 2 || strlen(name) != len || strncmp(name, class_name, len) != 0)
		return false;
	source = type__of(&parameters.v[1]);
	return type__is_reference(&source) && type__of(&source.die).die.addr == class->addr;
}

/* C++ never puts such an object in registers, but passes its address. Only clang says which. */
static bool must_stay_in_place(struct type *type, int *budget)
{
	u64 said, count;
	struct type part;

	if (--*budget < 0)
		return true;
	if (type->tag == DW_TAG_array_type) {
		part = type__element(type, &count);
		return must_stay_in_place(&part, budget);
	}
	if (!type__is_struct(type))
		return false;
	said = die__number(&type->die, DW_AT_calling_convention, 0);
	if (said)
		return said == DW_CC_pass_by_reference;
	/* Compilers leave out the definition of a class whose methods another unit has. */
	if (dwarf_hasattr(&type->die, DW_AT_declaration))
		return true;
	die__for_each_child(child, &type->die) {
		part = type__of(&child);
		if (die__number(&child, DW_AT_virtuality, 0) ||
		    is_special_method(&child, &type->die) ||
		    (die__is_part(&child) && must_stay_in_place(&part, budget)))
			return true;
	}
	return false;
}

/* gcc gives a member the alignment that it really has, after any packing. A base class has none. */
static u64 find_member_alignment(struct type *type)
{
	u64 alignment = 0;

	die__for_each_child(child, &type->die) {
		Dwarf_Die aligned =
			dwarf_tag(&child) == DW_TAG_inheritance ? type__of(&child).die : child;

		if (die__is_part(&child))
			alignment = max(alignment, die__number(&aligned, DW_AT_alignment, 0));
	}
	return alignment;
}

struct abi_shape type__abi_shape(struct type *type)
{
	struct abi_shape shape = { .is_aggregate = type__is_struct(type) };
	struct flattener flat = { .shape = &shape, .budget = MAX_PARTS };

	if (!type->tag)
		return shape;
	/* DWARF gives nullptr_t no size. */
	shape.size = type__size(type) ?: shape.is_aggregate ? 0 : sizeof(u64);
	if (shape.is_aggregate && die__language(&type->die) == LANGUAGE_CXX)
		shape.is_pinned = must_stay_in_place(type, &flat.budget);
	if (!shape.is_pinned && (!shape.is_aggregate || shape.size <= ABI_MAX_SPLIT_SIZE))
		flatten(&flat, type, 0);
	if (shape.is_aggregate && shape.fields.nr)
		shape.member_alignment = find_member_alignment(type);
	return shape;
}

static unsigned int nr_parts(struct type *type)
{
	unsigned int nr = 0;

	die__for_each_child(child, &type->die)
		nr += die__is_part(&child);
	return nr;
}

static bool takes_one_register(struct type *type, enum source_language language)
{
	__cleanup(abi_shape__release) struct abi_shape shape = type__abi_shape(type);
	struct abi_location location = arch__assign_arg(&(struct abi_cursor){ 0 }, &shape);
	struct value_type scalar;

	/* Rust and Go may give each member a register. */
	if (type__is_struct(type) && language != LANGUAGE_C && language != LANGUAGE_CXX &&
	    nr_parts(type) != 1)
		return false;
	return type__as_scalar(type, &scalar) && abi_location__integer_reg(&location) != NO_REG;
}

char *parameter__by_number(struct debuginfo *info, const struct source_site *site,
			   unsigned int number)
{
	__autoarray struct die_list parameters = { 0 };
	__cleanup(abi_shape__release) struct abi_shape result = { 0 };
	unsigned int nr_taken;
	struct type type;

	if (!site->scope)
		return NULL;
	type = type__of(&site->scope->instance.die);
	result = type__abi_shape(&type);
	nr_taken = arch__begin_args(&result).nr_integer_regs;
	die__parameters(&site->scope->instance.die, &parameters);
	array__for_each(parameter, &parameters) {
		__autofree char *name = NULL;
		Dwarf_Die visible;

		type = type__of(parameter);
		if (type__is_float(&type) && type__size(&type) <= sizeof(double))
			continue;
		/*
		 * gcc lists hidden parameters for a constructor that not all of its variants take.
		 */
		if (!takes_one_register(&type, site->language) ||
		    (parameter > parameters.v && die__flag(parameter, DW_AT_artificial)))
			break;
		if (++nr_taken != number)
			continue;
		name = site_scope__variable_name(site->scope, parameter);
		if (site_scope__find_local(info, site->scope, name, &visible) &&
		    dwarf_tag(&visible) == DW_TAG_formal_parameter)
			return take_ptr(name);
	}
	return NULL;
}
