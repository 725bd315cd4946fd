// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "arch/abi.h"

int arch__arg_reg(unsigned int index)
{
	static const int regs[] = { 5, 4, 1, 2, 8, 9 }; /* di, si, dx, cx, r8, r9 */

	return index < ARRAY_SIZE(regs) ? regs[index] : -1;
}

int arch__go_arg_reg(unsigned int index)
{
	static const int regs[] = { 0, 3, 2, 5, 4, 8, 9, 10, 11 };

	return index < ARRAY_SIZE(regs) ? regs[index] : -1;
}

bool arch__is_argument_reg(unsigned int reg)
{
	for (unsigned int i = 0; arch__arg_reg(i) >= 0; i++)
		if (arch__arg_reg(i) == (int)reg)
			return true;
	return false;
}

int arch__preserved_reg(unsigned int index)
{
	static const int regs[] = { 3, 6, 12, 13, 14, 15 }; /* bx, bp */

	return index < ARRAY_SIZE(regs) ? regs[index] : -1;
}

int arch__return_reg(unsigned int index)
{
	return index < 2 ? (int)index : -1; /* ax, dx */
}

int arch__float_return_reg(void)
{
	return 17; /* xmm0 */
}

unsigned int arch__entry_cfa_offset(void)
{
	return 8;
}

bool arch__is_vector_reg(unsigned int reg)
{
	/* xmm0-15, st0-7 and mm0-7; xmm16-31 */
	return (reg >= 17 && reg <= 48) || (reg >= 67 && reg <= 82);
}

unsigned int arch__absolute_reloc_size(unsigned int type)
{
	if (type == R_X86_64_64)
		return 8;
	return type == R_X86_64_32 || type == R_X86_64_32S ? 4 : 0;
}

bool arch__is_got_reloc(unsigned int type)
{
	return type == R_X86_64_GLOB_DAT;
}
