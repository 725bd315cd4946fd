// SPDX-License-Identifier: GPL-2.0-only
#include "arch/syscall.h"

const char *arch__syscall_prefix(void)
{
	return "__x64_sys_";
}
