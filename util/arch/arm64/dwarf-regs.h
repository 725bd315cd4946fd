/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARM64_DWARF_REGS_H
#define PERF_BPF_ARCH_ARM64_DWARF_REGS_H

/*
 * The DWARF numbers of the registers that have a role. Instructions, struct user_pt_regs and perf
 * number x0 to x30 alike. In an instruction, 31 is sp or the zero register, depending on its kind.
 */
enum arm64_reg {
	ARM64_X0 = 0,
	ARM64_X8 = 8, /* the address for a large result */
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31,
	ARM64_PC = 32,
	ARM64_V0 = 64,
};

#endif
