/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_SPACES_H
#define PERF_BPF_MACHINE_SPACES_H

/*
 * What code each process had mapped at any recent time. Each process has a log of changes, so
 * they may be told in any order, as they come from the rings of different CPUs.
 */

#include "machine/mapped-file.h"

struct space_mapping {
	u64 start, end, file_off;
	struct mapped_file *file; /* NULL for anonymous memory */
};

/* A zeroed one is empty. */
struct spaces {
	struct space *by_pid;
};

void spaces__release(struct spaces *spaces);

void spaces__map(struct spaces *spaces, pid_t pid, u64 time_ns, const struct space_mapping *map);
void spaces__fork(struct spaces *spaces, pid_t pid, u64 time_ns, pid_t parent);
void spaces__exec(struct spaces *spaces, pid_t pid, u64 time_ns);

/* NULL if nothing was there. The result is valid until the next change. */
const struct space_mapping *spaces__find(const struct spaces *spaces, pid_t pid, u64 time_ns,
					 u64 addr);
/* Calls FN for each mapping of a file in each process that still runs. */
void spaces__for_each_live_file(struct spaces *spaces, mapped_file_fn *fn, void *arg);

/*
 * Forgets what only mattered before HORIZON_NS, and the processes that were already gone at the
 * last call. Marks the files that are still in use.
 */
void spaces__compact(struct spaces *spaces, u64 horizon_ns);

#endif
