// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/kernel-member.h"

#include "kernel/btf.h"

struct error *fetch__add_member(struct fetch *fetch, const char *type, const char *member, u32 size)
{
	s64 offset;

	TRY(kernel_btf__offsets(&(struct kernel_member){ type, member }, 1, &offset));
	fetch__add_read(fetch, false, offset, size);
	return NULL;
}

struct error *fetch__add_task_member(struct fetch *fetch, const char *member, u32 size)
{
	fetch__add(fetch, FETCH_CURRENT, 0);
	return fetch__add_member(fetch, "task_struct", member, size);
}
