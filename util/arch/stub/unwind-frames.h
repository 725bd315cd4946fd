/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_FRAMES_H
#define PERF_BPF_ARCH_UNWIND_FRAMES_H

/* The frames that CFI does not describe well. BPF and C both compile this header. */

#include "arch/unwind-read.h"

/*
 * The address at which the kernel saved REG, if a signal handler has returned with this stack
 * pointer. UNWIND_NR_REGS stands for the interrupted instruction's address.
 */
UNWIND_INLINE __u64 unwind_signal_slot(__u64 sp, int reg)
{
	return sp + 8ULL * reg;
}

/*
 * The rule for code that no table covers, which unwind_read() can read from MEMORY. The usual
 * answer follows the frame pointer, and has the kind UNWIND_NO_RULE. If that might skip a frame,
 * this sets the cursor's may_have_skipped.
 */
UNWIND_INLINE struct unwind_rule unwind_guess(struct unwind_cursor *cursor,
					      void *memory __attribute__((unused)))
{
	cursor->may_have_skipped |= cursor->interrupted;
	return (struct unwind_rule){ 16, UNWIND_NO_RULE, UNWIND_FP, 2, 1 };
}

/* The CFA for a rule of the kind UNWIND_PLT or UNWIND_CLONE, which only unwind-gaps.c makes. */
UNWIND_INLINE __u64 unwind_special_cfa(const struct unwind_cursor *cursor,
				       struct unwind_rule rule __attribute__((unused)))
{
	return cursor->reg[UNWIND_SP];
}

/*
 * The kernel keeps the return address that a uretprobe replaced under the stack pointer that the
 * function had at its entry. Whether that is ENTRY_SP, once the walk has stepped to the CALLER.
 */
UNWIND_INLINE int uretprobe_returns_to(const struct unwind_cursor *caller, __u64 entry_sp)
{
	return entry_sp == caller->reg[UNWIND_SP];
}

#endif
