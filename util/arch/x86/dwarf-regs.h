/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_X86_DWARF_REGS_H
#define PERF_BPF_ARCH_X86_DWARF_REGS_H

/* The DWARF numbers of the registers. Instructions encode the first eight in another order. */
enum x86_reg {
	X86_AX,
	X86_DX,
	X86_CX,
	X86_BX,
	X86_SI,
	X86_DI,
	X86_BP,
	X86_SP,
	X86_R8,
	X86_R9,
	X86_R10,
	X86_R11,
	X86_R12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_IP,
	X86_XMM0,
};

#endif
