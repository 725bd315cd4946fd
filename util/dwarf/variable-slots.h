/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_VARIABLE_SLOTS_H
#define PERF_BPF_DWARF_VARIABLE_SLOTS_H

/* The places in a function's stack frame where its variables live for their whole scope. */

#include "dwarf/die.h"

#define SLOT_BASE_NONE (-1)
#define SLOT_BASE_FRAME (-2) /* a frame base that is not simply a register */

struct variable_slot {
	s64 base, offset;
	u64 size;
};

DEFINE_ARRAY(variable_slots, struct variable_slot);

/* The register from which OP, at PC in FUNCTION, counts an address; or a SLOT_BASE_*. */
s64 variable_slot__base(Dwarf_Die *function, u64 pc, const Dwarf_Op *op);
/* Those of the functions inlined into it too. */
void variable_slots__list(struct variable_slots *slots, Dwarf_Die *function, u64 pc);
bool variable_slots__hold(const struct variable_slots *slots, s64 base, s64 offset);

#endif
