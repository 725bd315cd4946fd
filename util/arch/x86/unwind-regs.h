/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_REGS_H
#define PERF_BPF_ARCH_UNWIND_REGS_H

/* x86-64's registers for the unwinder. arch/stub/unwind-regs.h explains each definition. */

enum unwind_reg {
	UNWIND_AX,
	UNWIND_DX,
	UNWIND_CX,
	UNWIND_BX,
	UNWIND_SI,
	UNWIND_DI,
	UNWIND_BP,
	UNWIND_SP,
	UNWIND_NR_REGS = 16,
};

#define UNWIND_FP UNWIND_BP
/* The dynamic linker's resolver realigns the stack, and takes its CFA from this one. */
#define UNWIND_EXTRA_REG UNWIND_BX
#define UNWIND_RETURN_COLUMN 16
#define UNWIND_RED_ZONE 128
#define UNWIND_RECORD_ENDS_FRAME 1

#endif
