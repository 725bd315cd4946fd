/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_PID_FILTER_H
#define PERF_BPF_INCLUDE_PID_FILTER_H

/* A set of up to 64 thread IDs. */

#include "bpf.h"

#define pid_filter(map) pid_map(map, bool)

/* Returns 0, or a negative errno value if PID is there already or the set is full. */
static inline __attribute__((always_inline)) int pid_filter__add(void *set, pid_t pid)
{
	bool member = true;

	return bpf_map_update_elem(set, &pid, &member, BPF_NOEXIST);
}

static inline __attribute__((always_inline)) bool pid_filter__has(void *set, pid_t pid)
{
	return !!bpf_map_lookup_elem(set, &pid);
}

#endif
