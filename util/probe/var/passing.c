// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/passing.h"

#include "probe/var/scalar.h"
#include "probe/var/site-scope.h"

#define MAX_RETURNED_IN_REGS 16
#define MAX_PARTS 256

static void classify(struct type *type, u64 offset, struct passing *passing, int *budget);

static void classify_elements(struct type *array, u64 offset, struct passing *passing, int *budget)
{
	u64 count;
	struct type element = type__element(array, &count);

	for (u64 i = 0; i < count && passing->kind == PASSING_REGISTERS; i++) {
		classify(&element, offset + i * type__size(&element), passing, budget);
		/* gcc looks at the alignment of the first alone. */
		if (i && passing->kind == PASSING_MEMORY)
			passing->kind = PASSING_OTHER;
	}
}

static void mark_integer(struct passing *passing, u64 first_bit, u64 nr_bits)
{
	passing->is_integer[0] |= first_bit < 64;
	passing->is_integer[1] |= first_bit + nr_bits > 64;
}

static void classify_members(struct type *type, u64 offset, struct passing *passing, int *budget)
{
	die__for_each_child(child, &type->die) {
		u64 nr_bits = die__number(&child, DW_AT_bit_size, 0), first_bit;
		struct type part = type__of(&child);

		if (!die__is_part(&child) || passing->kind != PASSING_REGISTERS ||
		    !die__member_position(&child, &first_bit))
			continue;
		if (nr_bits)
			mark_integer(passing, 8 * offset + first_bit, nr_bits);
		else
			classify(&part, offset + first_bit / 8, passing, budget);
	}
}

/* A word with any integer in it goes in an integer register; one misaligned number spoils all. */
static void classify(struct type *type, u64 offset, struct passing *passing, int *budget)
{
	u64 size = type__size(type);
	bool is_float = type__is_float(type);
	u64 alignment = die__number(&type->die, DW_AT_encoding, 0) == DW_ATE_complex_float ?
				size / 2 :
				size;

	if (--*budget < 0 || die__flag(&type->die, DW_AT_GNU_vector) ||
	    (is_float && alignment > sizeof(double)))
		passing->kind = PASSING_OTHER;
	else if (type->tag == DW_TAG_array_type)
		classify_elements(type, offset, passing, budget);
	else if (type__is_struct(type))
		classify_members(type, offset, passing, budget);
	else if (alignment && offset % alignment)
		passing->kind = PASSING_MEMORY;
	else if (!is_float)
		mark_integer(passing, 8 * offset, 8 * size);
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

struct passing type__passing(struct type *type)
{
	struct passing passing = { .kind = PASSING_REGISTERS };
	int budget = MAX_PARTS;

	if (type__is_struct(type) &&
	    (type__size(type) > MAX_RETURNED_IN_REGS ||
	     (die__language(&type->die) == LANGUAGE_CXX && must_stay_in_place(type, &budget))))
		passing.kind = PASSING_MEMORY;
	else if (type->tag)
		classify(type, 0, &passing, &budget);
	return passing;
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
	struct passing passing = type__passing(type);
	struct value_type scalar;

	/* Rust and Go may give each member a register. */
	if (type__is_struct(type) && language != LANGUAGE_C && language != LANGUAGE_CXX &&
	    nr_parts(type) != 1)
		return false;
	return type__as_scalar(type, &scalar) && passing.kind == PASSING_REGISTERS &&
	       passing.is_integer[0];
}

char *parameter__by_number(struct debuginfo *info, const struct source_site *site,
			   unsigned int number)
{
	__autoarray struct die_list parameters = { 0 };
	unsigned int nr_taken;
	struct type type;

	if (!site->scope)
		return NULL;
	type = type__of(&site->scope->instance.die);
	nr_taken = type__passing(&type).kind == PASSING_MEMORY;
	die__parameters(&site->scope->instance.die, &parameters);
	array__for_each(parameter, &parameters) {
		__autofree char *name = NULL;
		Dwarf_Die visible;

		type = type__of(parameter);
		if (type__is_float(&type) && type__size(&type) <= sizeof(double))
			continue;
		/* gcc lists hidden parameters for a constructor that not all of its variants take.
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
