/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_TASK_BPF_H
#define PERF_BPF_ARCH_UNWIND_TASK_BPF_H

/* The state of an arm64 task, for BPF. arch/stub/unwind-task.bpf.h explains each definition. */

#include <asm/ptrace.h>

#include "arch/unwind.h"

/* In pstate. The level is 0 in user mode; 32-bit code has 0 in those bits as well. */
#define PSTATE_EXCEPTION_LEVEL 0xc

#define UPROBE_TRAMPOLINE_SIZE 4
#define UPROBE_TRAMPOLINE_PUSHES 0

typedef struct user_pt_regs unwind_regs_t;

UNWIND_INLINE int unwind_is_user_mode(const unwind_regs_t *regs)
{
	return !(regs->pstate & PSTATE_EXCEPTION_LEVEL);
}

UNWIND_INLINE void unwind_cursor__start(struct unwind_cursor *cursor, const unwind_regs_t *regs)
{
	__builtin_memcpy(cursor->reg, regs->regs, sizeof(regs->regs));
	cursor->reg[UNWIND_SP] = regs->sp;
	/* 32-bit code has other frames: with no register known, the walk is cut after the leaf. */
	unwind_cursor__interrupt(cursor, regs->pc,
				 regs->pstate & PSR_MODE32_BIT ? 0 : UNWIND_ALL_REGS);
}

UNWIND_INLINE int unwind_cursor__start_in_kernel(struct unwind_cursor *cursor,
						 const unwind_regs_t *regs)
{
	cursor->reg[UNWIND_FP] = regs->regs[UNWIND_FP];
	cursor->reg[UNWIND_EXTRA_REG] = regs->regs[UNWIND_EXTRA_REG];
	cursor->reg[UNWIND_SP] = regs->sp;
	unwind_cursor__interrupt(cursor, regs->pc,
				 UNWIND_BIT(UNWIND_FP) | UNWIND_BIT(UNWIND_EXTRA_REG) |
					 UNWIND_BIT(UNWIND_SP));
	return 1;
}

UNWIND_INLINE __u64 uretprobe_exit_sp(__u64 entry_sp)
{
	return entry_sp;
}

#endif
