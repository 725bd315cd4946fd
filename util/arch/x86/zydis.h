/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_X86_ZYDIS_H
#define PERF_BPF_ARCH_X86_ZYDIS_H

/* For the files that decode with Zydis. */

#include <Zydis/Zydis.h>

/* The DWARF number of the general register that REG is part of, or -1. */
static inline int general_reg(ZydisRegister reg)
{
	static const int by_encoding[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
		return -1;
	return by_encoding[reg - ZYDIS_REGISTER_RAX];
}

#endif
