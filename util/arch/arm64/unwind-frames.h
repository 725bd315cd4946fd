/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_FRAMES_H
#define PERF_BPF_ARCH_UNWIND_FRAMES_H

/* The frames that CFI does not describe well. BPF and C both compile this header. */

#include "arch/unwind.h"

/*
 * The address at which the kernel saved REG, if a signal handler has returned with this stack
 * pointer. UNWIND_NR_REGS stands for the interrupted instruction's address.
 */
UNWIND_INLINE __u64 unwind_signal_slot(__u64 sp, int reg)
{
	return sp + 8ULL * reg;
}

/*
 * The rule for code that no table covers. CODE is the eight bytes at the cursor, or 0. The usual
 * answer follows the frame pointer, and has the kind UNWIND_NO_RULE.
 */
UNWIND_INLINE struct unwind_rule unwind_guess(const struct unwind_cursor *cursor
					      __attribute__((unused)),
					      __u64 code __attribute__((unused)))
{
	return (struct unwind_rule){ 16, UNWIND_NO_RULE, UNWIND_FP, 2, 1 };
}

/* The CFA for a rule of the kind UNWIND_PLT or UNWIND_CLONE, which only unwind-gaps.c makes. */
UNWIND_INLINE __u64 unwind_special_cfa(const struct unwind_cursor *cursor,
				       struct unwind_rule rule __attribute__((unused)))
{
	return cursor->reg[UNWIND_SP];
}

/* A return address without its signature or tag. */
UNWIND_INLINE __u64 unwind_plain_address(__u64 return_address)
{
	return return_address & (~0ULL >> 16);
}

#endif
