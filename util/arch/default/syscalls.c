// SPDX-License-Identifier: GPL-2.0-only
/* Only the system calls that all architectures number alike have names. */
#include "arch/syscalls.h"

struct syscall_table arch__syscalls(void)
{
	static const char *const names[] = { RECENT_SYSCALLS };

	return (struct syscall_table){ names, ARRAY_SIZE(names) };
}

const struct compat_syscalls *arch__compat_syscalls(void)
{
	return NULL;
}
