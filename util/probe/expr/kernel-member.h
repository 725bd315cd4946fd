/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_KERNEL_MEMBER_H
#define PERF_BPF_PROBE_EXPR_KERNEL_MEMBER_H

/* Steps of a fetch through the running kernel's own structs, by the names in its BTF. */

#include "base/error.h"
#include "probe/fetch/fetch.h"

/* Replaces the top, the address of a struct TYPE, by SIZE bytes of its MEMBER. */
struct error *fetch__add_member(struct fetch *fetch, const char *type, const char *member,
				u32 size);
/* Pushes SIZE bytes of that member of the task's struct task_struct. */
struct error *fetch__add_task_member(struct fetch *fetch, const char *member, u32 size);

#endif
