/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_NO_KBUILD_ASM_PTRACE_H
#define PERF_BPF_INCLUDE_NO_KBUILD_ASM_PTRACE_H

/* x86-64's saved registers, by the kernel's names (di) and by the exported ones (rdi). */

#ifndef __VMLINUX_H__
#include <linux/types.h>

#define PERF_BPF_REGISTER(kernel_name, exported_name) \
	union {                                       \
		unsigned long kernel_name;            \
		unsigned long exported_name;          \
	}

struct pt_regs {
	unsigned long r15, r14, r13, r12;
	PERF_BPF_REGISTER(bp, rbp);
	PERF_BPF_REGISTER(bx, rbx);
	unsigned long r11, r10, r9, r8;
	PERF_BPF_REGISTER(ax, rax);
	PERF_BPF_REGISTER(cx, rcx);
	PERF_BPF_REGISTER(dx, rdx);
	PERF_BPF_REGISTER(si, rsi);
	PERF_BPF_REGISTER(di, rdi);
	PERF_BPF_REGISTER(orig_ax, orig_rax);
	PERF_BPF_REGISTER(ip, rip);
	unsigned long cs;
	PERF_BPF_REGISTER(flags, eflags);
	PERF_BPF_REGISTER(sp, rsp);
	unsigned long ss;
};

#undef PERF_BPF_REGISTER
#endif

#endif
