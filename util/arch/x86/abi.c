// SPDX-License-Identifier: GPL-2.0-only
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
