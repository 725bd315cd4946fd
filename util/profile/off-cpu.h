/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_OFF_CPU_H
#define PERF_BPF_PROFILE_OFF_CPU_H

/* The threads that are still blocked when an epoch ends. */

#include "profile/known-stacks.h"

#define MAX_BLOCKED_THREADS 65536

/* Counts their waits up to NOW_NS. BLOCKED_FD is the programs' map of them. */
struct error *off_cpu__count_blocked(int blocked_fd, struct known_stacks *stacks, u32 epoch,
				     u64 now_ns);

#endif
