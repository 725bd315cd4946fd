// SPDX-License-Identifier: GPL-2.0-only
#include "probe/dwarf-passing.h"

#include "probe/dwarf-scope.h"

#define MAX_RETURNED_IN_REGS 16
#define MAX_PARTS 256

static bool holds_only_integers(struct type *type, int *budget)
{
	struct type part;
	u64 count;

	if (--*budget < 0 || type__is_float(type))
		return false;
	if (type->tag == DW_TAG_array_type) {
		part = type__element(type, &count);
		return !die__flag(&type->die, DW_AT_GNU_vector) &&
		       holds_only_integers(&part, budget);
	}
	if (!type__is_struct(type))
		return true;
	die__for_each_child(child, &type->die) {
		u64 size;

		if (!die__is_part(&child))
			continue;
		part = type__of(&child);
		size = type__is_struct(&part) || part.tag == DW_TAG_array_type ? 1 :
										 type__size(&part);
		/* A struct with a misaligned member is returned in memory. */
		if (!holds_only_integers(&part, budget) || !size ||
		    die__number(&child, DW_AT_data_member_location, 0) % size)
			return false;
	}
	return true;
}

bool type__holds_only_integers(struct type *type)
{
	int budget = MAX_PARTS;

	return holds_only_integers(type, &budget);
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

static bool is_passed_by_address(struct type *type)
{
	int budget = MAX_PARTS;

	return type__is_struct(type) && die__language(&type->die) == LANGUAGE_CXX &&
	       must_stay_in_place(type, &budget);
}

bool type__is_returned_in_memory(struct type *type)
{
	return type__is_struct(type) &&
	       (type__size(type) > MAX_RETURNED_IN_REGS || is_passed_by_address(type));
}

static bool takes_one_register(struct type *type, enum source_language language)
{
	struct value_type scalar;

	/* Rust and Go may give each member a register. */
	if (type__is_struct(type) && language != LANGUAGE_C && language != LANGUAGE_CXX)
		return false;
	return type__as_scalar(type, &scalar) && type__holds_only_integers(type) &&
	       !type__is_empty(type) && !is_passed_by_address(type);
}

char *debuginfo__numbered_parameter(struct debuginfo *info, const struct source_site *site,
				    unsigned int number)
{
	__autoarray struct die_list parameters = { 0 };
	unsigned int nr_taken;
	struct type type;

	if (!site->scope)
		return NULL;
	type = type__of(&site->scope->copy.die);
	nr_taken = type__is_returned_in_memory(&type);
	die__parameters(&site->scope->copy.die, &parameters);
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
		name = scope__variable_name(site->scope, parameter);
		if (scope__find_local(info, site->scope, name, &visible) &&
		    dwarf_tag(&visible) == DW_TAG_formal_parameter)
			return take_ptr(name);
	}
	return NULL;
}
