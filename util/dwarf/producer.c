// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/producer.h"

const Dwarf_Op *producer__frame_base(Dwarf_Die *function, u64 pc, size_t *nr)
{
	Dwarf_Attribute attr;
	Dwarf_Op *ops;

	if (dwarf_getlocation_addr(die__location(function, DW_AT_frame_base, &attr), pc, &ops, nr,
				   1) != 1)
		return NULL;
	return *nr ? ops : NULL;
}

/* Newer LLVM says so where the stack pointer is the base, but the prologue has been put off. */
bool producer__is_cfa_plus_constant(const Dwarf_Op *base, size_t nr)
{
	return base && nr == 3 && base[0].atom == DW_OP_call_frame_cfa &&
	       base[1].atom == DW_OP_consts && base[2].atom == DW_OP_plus;
}

bool producer__is_llvm(Dwarf_Die *function)
{
	size_t nr;
	const Dwarf_Op *base = producer__frame_base(function, die__entry_addr(function), &nr);

	return base && (dwarf_op__register(base) >= 0 || producer__is_cfa_plus_constant(base, nr));
}

/* Even without optimisation, LLVM has a list for a struct that C or C++ passes by its address. */
static bool is_passed_by_address(Dwarf_Die *die, Dwarf_Attribute *list)
{
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t nr;

	return dwarf_tag(die) == DW_TAG_formal_parameter &&
	       (die__language(die) == LANGUAGE_C || die__language(die) == LANGUAGE_CXX) &&
	       dwarf_getlocations(list, 0, &base, &start, &end, &ops, &nr) > 0 && nr == 2 &&
	       dwarf_op__base_register(ops) >= 0 && ops[1].atom == DW_OP_deref;
}

static bool has_location_lists(Dwarf_Die *function)
{
	DIE_WALK(walk, function);
	Dwarf_Attribute attr;

	die_walk__for_each(die, &walk)
		if (die__location(die, DW_AT_location, &attr) && attr.form != DW_FORM_exprloc &&
		    !(producer__is_llvm(function) && is_passed_by_address(die, &attr)))
			return true;
	return false;
}

bool producer__optimized(Dwarf_Die *function)
{
	const char *producer = NULL, *level = NULL;
	Dwarf_Die root;

	if (producer__is_llvm(function))
		return dwarf_hasattr(function, DW_AT_call_all_calls) ||
		       dwarf_hasattr(function, DW_AT_GNU_all_call_sites) ||
		       has_location_lists(function);
	if (dwarf_diecu(function, &root, NULL, NULL))
		producer = die__string(&root, DW_AT_producer);
	while (producer && (producer = strstr(producer, " -O")))
		level = producer += strlen(" -O");
	return (level && *level != '0') || has_location_lists(function);
}

bool producer__is_optimizing_llvm(Dwarf_Die *function)
{
	return producer__is_llvm(function) && producer__optimized(function);
}
