/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_FILE_ROLES_H
#define PERF_BPF_RUN_COVERAGE_FILE_ROLES_H

/* What each file that the target maps has to do with the probed ones. It is worked out once. */

#include "run/coverage/gaps.h"

struct mapped_file {
	const struct probed_file *probed; /* if it is one of them; else NULL */
	/* Otherwise, the gaps of any process that runs it. They lack the process. */
	struct gaps gaps;
};

struct mapped_files;

/* Unless MAY_OPEN, files are judged by their names alone. */
struct mapped_files *mapped_files__new(const struct probed_files *probed, bool may_open);
void mapped_files__delete(struct mapped_files *files);
/* MAP is or was a mapping of process PID. NULL if it is not of a file. */
const struct mapped_file *mapped_files__get(struct mapped_files *files, pid_t pid,
					    const struct task_mapping *map);
/* Which of the probed files MAP is of; or NULL. It opens nothing. */
const struct probed_file *mapped_files__find_probed(const struct mapped_files *files,
						    const struct task_mapping *map);
/* Whether every program has a use for it, so that one without it is worth a warning. */
bool probed_file__is_c_library(const struct probed_file *file);

#endif
