/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_REGS_H
#define PERF_BPF_ARCH_UNWIND_REGS_H

/* arm64's registers for the unwinder. arch/stub/unwind-regs.h explains each definition. */

enum unwind_reg {
	UNWIND_X0 = 0,
	UNWIND_SP = 31,
	UNWIND_NR_REGS = 32,
};

#define UNWIND_FP 29
#define UNWIND_EXTRA_REG 30
#define UNWIND_RETURN_COLUMN 30
/* The ABI has none, but Go keeps the frame pointer in the word below the stack pointer. */
#define UNWIND_RED_ZONE 16
/* gcc and Go put the frame record below a function's variables. */
#define UNWIND_RECORD_ENDS_FRAME 0

#endif
