/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_TASK_BPF_H
#define PERF_BPF_ARCH_UNWIND_TASK_BPF_H

/* The state of an x86-64 task, for BPF. arch/stub/unwind-task.bpf.h explains each definition. */

#include <asm/ptrace.h>

#include "arch/unwind.h"

#define USER32_CS 0x23
#define USER_PRIVILEGE 3 /* in the code segment */

#define UPROBE_TRAMPOLINE_SIZE 128
#define UPROBE_TRAMPOLINE_PUSHES 24

typedef struct pt_regs unwind_regs_t;

UNWIND_INLINE int unwind_is_user_mode(const unwind_regs_t *regs)
{
	return regs->cs & USER_PRIVILEGE;
}

UNWIND_INLINE void unwind_cursor__start(struct unwind_cursor *cursor, const unwind_regs_t *regs)
{
	*cursor = (struct unwind_cursor){
		.ip = regs->rip,
		.reg = { regs->rax, regs->rdx, regs->rcx, regs->rbx, regs->rsi, regs->rdi,
			 regs->rbp, regs->rsp, regs->r8, regs->r9, regs->r10, regs->r11, regs->r12,
			 regs->r13, regs->r14, regs->r15 },
		.known = UNWIND_ALL_REGS,
		.interrupted = 1,
	};
	/* 32-bit code has other frames: with no register known, the walk is cut after the leaf. */
	if ((__u16)regs->cs == USER32_CS)
		cursor->known = 0;
}

UNWIND_INLINE int unwind_cursor__start_in_kernel(struct unwind_cursor *cursor
						 __attribute__((unused)),
						 const unwind_regs_t *regs __attribute__((unused)))
{
	return 0;
}

UNWIND_INLINE __u64 uretprobe_exit_sp(__u64 entry_sp)
{
	return entry_sp + 8;
}

#endif
