/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_NO_KBUILD_ASM_PTRACE_H
#define PERF_BPF_INCLUDE_NO_KBUILD_ASM_PTRACE_H

/*
 * arm64 exports only struct user_pt_regs. This adds the start of the kernel's own struct pt_regs,
 * as far as it is the same in every version.
 */

#ifndef __VMLINUX_H__
#include_next <asm/ptrace.h>

struct pt_regs {
	union {
		struct user_pt_regs user_regs;
		struct {
			u64 regs[31];
			u64 sp, pc, pstate;
		};
	};
	/* A system call's first argument, whose register also takes the result; and its number. */
	u64 orig_x0;
	s32 syscallno;
};
#endif

#endif
