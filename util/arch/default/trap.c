// SPDX-License-Identifier: GPL-2.0-only
/* Traps are not timed, so the cost of probes is not estimated. */
#include "arch/trap.h"

u64 arch__time_breakpoint(void)
{
	return 0;
}

u64 arch__time_single_step(void)
{
	return 0;
}
