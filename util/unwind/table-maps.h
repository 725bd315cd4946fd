/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_TABLE_MAPS_H
#define PERF_BPF_UNWIND_TABLE_MAPS_H

/* All the mapped files that are known, and their unwind tables in the BPF programs' maps. */

#include "machine/mapped-file.h"

struct report;
struct stacks_bpf;

struct binaries {
	struct stacks_bpf *skel;
	struct mapped_file *by_id, *by_number;
	u32 last_number, next_node;
};

void binaries__release(struct binaries *binaries);

/* Checks that the programs can find mappings in this kernel, and tells them our PID namespace. */
struct error *binaries__init(struct binaries *binaries, struct stacks_bpf *skel);
/* The file behind a mapping of PID, or NULL if it is anonymous. */
struct mapped_file *binaries__get(struct binaries *binaries, pid_t pid,
				  const struct task_mapping *map);
/* Reads the file unless that is done and current, and makes it known to the programs. */
void binaries__load(struct binaries *binaries, struct mapped_file *binary);
/*
 * The programs met the file KEY, which user space takes for BINARY or knows nothing of (NULL).
 * Returns the loaded binary that they find from now on: a stand-in if that was not the file.
 */
struct mapped_file *binaries__supply(struct binaries *binaries, struct mapped_file *binary,
				     const struct file_key *key);
/* NULL if the file has been dropped, or has changed. */
struct mapped_file *binaries__find(struct binaries *binaries, u32 number);
/* Puts the files of REPORT that are still open in perf's cache, where perf report finds them. */
void binaries__keep_for_perf(const struct binaries *binaries, const struct report *report);
/* Drops those that are not marked as mapped and have not been used lately; clears the marks. */
void binaries__sweep(struct binaries *binaries);

#endif
