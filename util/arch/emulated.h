/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_EMULATED_H
#define PERF_BPF_ARCH_EMULATED_H

/*
 * After a uprobe's breakpoint, the kernel must carry out the instruction that it replaced. It
 * emulates a few kinds, and single-steps the others, which costs several times as much.
 *
 * So a probe on a function's entry is moved to the first emulated instruction, if that gives the
 * same hits and values. The instructions that it skips are the lead-in. They must run straight
 * through and be unable to fault, and each register that the probe reads must still be recoverable
 * after them. probe/site/skip-to-emulated.c decides; this header describes the code for it.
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
		int origin; /* or NO_REG */
		s64 offset;
	} regs[ARCH_NR_GENERAL_REGS];

	/* The fixed addresses that it reads; the caller must check that they are mapped. */
	struct lead_in_load {
		u64 addr;
		u32 size;
	} loads[LEAD_IN_MAX_LOADS];
	u32 nr_loads;
};

/* Whether every supported kernel emulates the instruction at CODE. */
bool arch__is_emulated(const u8 *code, size_t size);
/*
 * From Linux 6.12, the kernel adds the caller to the call chain of a uprobe at a function's entry.
 * It recognises an entry by the probed instruction; this says whether it would take CODE for one.
 */
bool arch__kernel_sees_entry(const u8 *code, size_t size);
/* False unless CODE starts with a lead-in of at least one instruction. */
bool arch__find_lead_in(struct code_span code, struct lead_in *lead_in);
/*
 * How many bytes a probe must skip at the start of CODE to reach an instruction that accepts a
 * uprobe. 0 if it need skip none, or if those that it would skip change more than vector registers.
 */
u32 arch__detour_size(struct code_span code);

#endif
