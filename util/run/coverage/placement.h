/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_PLACEMENT_H
#define PERF_BPF_RUN_COVERAGE_PLACEMENT_H

#include "kernel/procfs.h"
#include "loader/probed-files.h"

/* A mapping of a probed file in which the kernel puts breakpoints. */
struct placement {
	const struct probed_file *file;
	u64 start, end, file_off;
};

bool placement__has(const struct placement *placement, const struct probe_site *site);
u64 placement__addr(const struct placement *placement, const struct probe_site *site);
/* The first site in PLACEMENT whose address is from START up to END; or NULL. */
const struct probed_site *placement__find(const struct placement *placement, u64 start, u64 end);
/*
 * Sets CODE to where the code of FILE should be, if MAP, of the same file, is its first or last
 * segment. A program that copies its code to huge pages leaves those alone, or at least one of
 * them.
 */
bool placement__expect(const struct probed_file *file, const struct task_mapping *map,
		       struct placement *code);

#endif
