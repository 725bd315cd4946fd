/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_TASK_BPF_H
#define PERF_BPF_ARCH_UNWIND_TASK_BPF_H

/* The state of the current task, as the unwinder's BPF programs read it. */

#include "arch/unwind.h"

/* The size of the first slot of the uprobes' page, to which a function with a uretprobe returns. */
#define UPROBE_TRAMPOLINE_SIZE 4
/* The most bytes that the code in that slot puts on the stack. */
#define UPROBE_TRAMPOLINE_PUSHES 0

/* The start of the kernel's struct pt_regs, which also starts a perf_event program's context. */
typedef struct {
	__u64 reg[UNWIND_NR_REGS], ip, is_user;
} unwind_regs_t;

UNWIND_INLINE int unwind_is_user_mode(const unwind_regs_t *regs)
{
	return regs->is_user != 0;
}

/* Makes CURSOR the innermost frame. */
UNWIND_INLINE void unwind_cursor__start(struct unwind_cursor *cursor, const unwind_regs_t *regs)
{
	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		cursor->reg[reg] = regs->reg[reg];
	unwind_cursor__interrupt(cursor, regs->ip, UNWIND_ALL_REGS);
}

/*
 * If the kernel's own stacks skip the caller of a function that has no frame record yet, this does
 * the same for the REGS of a program's context, and returns 1. unwind_guess() then finds the
 * caller.
 */
UNWIND_INLINE int unwind_cursor__start_in_kernel(struct unwind_cursor *cursor
						 __attribute__((unused)),
						 const unwind_regs_t *regs __attribute__((unused)))
{
	return 0;
}

/* The stack pointer of a function with a uretprobe, just after its return. */
UNWIND_INLINE __u64 uretprobe_exit_sp(__u64 entry_sp)
{
	return entry_sp;
}

#endif
