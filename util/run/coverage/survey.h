/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_SURVEY_H
#define PERF_BPF_RUN_COVERAGE_SURVEY_H

/* Compares what one process has mapped with what is probed, and notes where probes cannot fire. */

#include <uthash.h>

#include "run/coverage/file-roles.h"
#include "run/coverage/placement.h"

struct covered_process {
	pid_t pid;
	char comm[TASK_COMM_LEN];
	bool is_32_bit;
	ARRAY(struct placement) placements;
	UT_hash_handle hh;
};

struct survey {
	const struct target *target;
	const struct probed_files *files;
	bool *was_mapped;           /* for each of them */
	const char *native_syscall; /* an event that is blind to 32-bit system calls; or NULL */
	struct file_roles *mapped;
	struct gaps gaps;
};

/* Fills in PROCESS, which has only its PID, from /proc. False if it is gone. */
bool survey__read_process(struct survey *survey, struct covered_process *process);

/* These two take one new mapping. The first finds out whether the process is a 32-bit one. */
void survey__check_width(struct survey *survey, struct covered_process *process,
			 const struct task_mapping *map);
void survey__check_mapping(struct survey *survey, struct covered_process *process,
			   const struct task_mapping *map);
/*
 * The memory from START up to END, where PLACEMENT should be, is a copy of the code. This takes any
 * copied breakpoints out of it, through the thread TID.
 */
void survey__handle_copy(struct survey *survey, const struct covered_process *process, pid_t tid,
			 const struct placement *placement, u64 start, u64 end, bool is_new);
/* False for another library, which can lie where code would be if a file is mapped only in part. */
bool may_hold_copy(const struct task_mapping *map);

#endif
