// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/variable-slots.h"

#include "dwarf/producer.h"
#include "dwarf/type.h"

s64 variable_slot__base(Dwarf_Die *function, u64 pc, const Dwarf_Op *op)
{
	const Dwarf_Op *base;
	size_t nr = 0;

	if (dwarf_op__base_register(op) >= 0)
		return dwarf_op__base_register(op);
	if (op->atom != DW_OP_fbreg)
		return SLOT_BASE_NONE;
	base = producer__frame_base(function, pc, &nr);
	if (base && nr == 1 && dwarf_op__register(base) >= 0)
		return dwarf_op__register(base);
	return SLOT_BASE_FRAME;
}

void variable_slots__list(struct variable_slots *slots, Dwarf_Die *function, u64 pc)
{
	DIE_WALK(walk, function);
	Dwarf_Attribute attr;
	struct type type;
	Dwarf_Op *ops;
	size_t nr;
	s64 base;

	die_walk__for_each(die, &walk) {
		if (!die__location(die, DW_AT_location, &attr) ||
		    dwarf_getlocation(&attr, &ops, &nr) || nr != 1)
			continue;
		base = variable_slot__base(function, pc, ops);
		if (base == SLOT_BASE_NONE)
			continue;
		type = type__of(die);
		array__add(slots, { base, (s64)ops->number, type__size(&type) });
	}
}

bool variable_slots__hold(const struct variable_slots *slots, s64 base, s64 offset)
{
	array__for_each(slot, slots) {
		if (slot->base == base && (u64)offset - (u64)slot->offset < slot->size)
			return true;
	}
	return false;
}
