/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_EMULATED_H
#define PERF_BPF_ARCH_EMULATED_H

/*
 * After a uprobe's breakpoint, the kernel must carry out the instruction that it replaced. It
 * emulates a few kinds, and single-steps the others, which costs several times as much.
 */

#include "arch/insn.h"

#define LEAD_IN_MAX_LOADS 4

/* Straight-line code that ends before an emulated instruction, and changes only registers. */
struct lead_in {
	u32 size;
	regmask_t changed_regs; /* any work at all counts as changing the flags */
	bool ends_at_call;

	/* Each register now holds what register `origin` held at first, plus `offset`. */
	struct lead_in_value {
		int origin; /* or -1 */
		s64 offset;
	} regs[ARCH_NR_GENERAL_REGS];

	/* The fixed addresses that it reads; the caller must see that they can be read. */
	struct lead_in_load {
		u64 addr;
		u32 size;
	} loads[LEAD_IN_MAX_LOADS];
	u32 nr_loads;
};

/* Whether every supported kernel emulates the instruction at CODE. */
bool arch__is_emulated(const u8 *code, size_t size);
/* Whether a kernel that looks for them takes a uprobe on that instruction for a function's entry.
 */
bool arch__kernel_sees_entry(const u8 *code, size_t size);
/* False unless CODE starts with a lead-in of at least one instruction. */
bool arch__find_lead_in(struct code_span code, struct lead_in *lead_in);
/*
 * The size of the instructions at the start of CODE that take no uprobe. 0 if there are none, or if
 * they change anything but vector registers.
 */
u32 arch__detour_size(struct code_span code);

#endif
