/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_LEAD_OUT_H
#define PERF_BPF_ARCH_LEAD_OUT_H

/*
 * The kernel refuses a uprobe on some return instructions, such as arm64's retaa. The probe then
 * goes on the instruction before, the lead-out, and works out what that is about to do.
 */

#include "arch/regs.h"

struct code_span;

#define LEAD_OUT_MAX_UPDATES 3

/*
 * It gives register `reg` the low `size` bytes of `from` + `index` * `scale` + `offset`, or the
 * word at that address. Either register may be NO_REG.
 */
struct reg_update {
	int reg, from, index;
	s64 scale, offset;
	u32 size;
	bool is_load;
};

/* A zeroed one changes nothing. */
struct lead_out {
	u32 size;
	u32 nr_updates;
	struct reg_update updates[LEAD_OUT_MAX_UPDATES];
	/* It changes these in other ways. A function need not preserve any of them. */
	regmask_t lost_regs;
	bool stores;
	bool changes_frame; /* some update is of the stack pointer or of a preserved register */
};

/* Describes the instruction before the return at offset AT. False if it cannot stand in for it. */
bool arch__find_lead_out(struct code_span code, size_t at, struct lead_out *lead_out);

/* NULL if it has no update for REG. */
static inline const struct reg_update *lead_out__update(const struct lead_out *lead_out, s64 reg)
{
	for (u32 i = 0; i < lead_out->nr_updates; i++) {
		if (lead_out->updates[i].reg == reg)
			return &lead_out->updates[i];
	}
	return NULL;
}

#endif
