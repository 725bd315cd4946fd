// SPDX-License-Identifier: GPL-2.0-only
#include "arch/hwcaps.h"

/* The N of the highest x86-64-vN that this CPU has. */
static int cpu_level(void)
{
	if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt"))
		return HWCAPS_BASE_LEVEL;
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
	    !__builtin_cpu_supports("fma"))
		return 2;
	if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512cd") ||
	    !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
		return 3;
	return 4;
}

struct hwcaps arch__hwcaps(void)
{
	return (struct hwcaps){ "/glibc-hwcaps/x86-64-v", cpu_level() };
}
