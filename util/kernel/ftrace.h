/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_FTRACE_H
#define PERF_BPF_KERNEL_FTRACE_H

/* The calls that the kernel's function tracer can patch: one near the start of most functions. */

#include "base/array.h"
#include "base/error.h"

struct ftrace_calls {
	u64 *v; /* their addresses, in order */
	size_t nr, cap;
};

/* Linux 6.5 and later list them. */
struct error *ftrace_calls__read(struct ftrace_calls *calls);
/* The address of the one that is at most REACH bytes after ADDR; or 0. */
u64 ftrace_calls__find(const struct ftrace_calls *calls, u64 addr, u64 reach);

#endif
