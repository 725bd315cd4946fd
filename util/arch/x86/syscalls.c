// SPDX-License-Identifier: GPL-2.0-only
/* Makefile.inc makes the two lists from the system's headers. */
#include "arch/syscalls.h"

#define TS_COMPAT 2

/* Newer headers have the recent calls too. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const char *const names_64[] = {
#include <syscalls-64.h>
	[335] = "uretprobe", [336] = "uprobe", RECENT_SYSCALLS
};

static const char *const names_32[] = {
#include <syscalls-32.h>
	RECENT_SYSCALLS
};

struct syscall_table arch__syscalls(void)
{
	return (struct syscall_table){ names_64, ARRAY_SIZE(names_64) };
}

const struct compat_syscalls *arch__compat_syscalls(void)
{
	static const struct compat_syscalls ia32 = {
		.table = { names_32, ARRAY_SIZE(names_32) },
		.prefix = "ia32_",
		.member = "thread_info.status",
		.flag = TS_COMPAT,
		.mapping = "[vdso]",
	};

	return &ia32;
}
