/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_MAP_ACCESS_H
#define PERF_BPF_KERNEL_MAP_ACCESS_H

/*
 * While a system call reads or writes a BPF map, the kernel skips every kprobe, tracepoint and
 * perf_event program on that CPU. If the caller is preempted there, that lasts for the whole time
 * slice of the thread that took over, which may be the target. So such calls are made at real-time
 * priority, where the user may have it, and the CPU is offered to others between them.
 */

#include "base/compiler.h"

struct map_access {
	unsigned int nr_calls;
	int policy; /* to go back to, if `is_raised` */
	bool is_raised;
};

#define MAP_ACCESS(name) __cleanup(map_access__end) struct map_access name = { 0 }

/* Comes before each such call that is made while programs are attached. */
void map_access__prepare(struct map_access *access);
/* Keeps errno. The access may be prepared again. */
void map_access__end(struct map_access *access);

#endif
