/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_FILE_ROLES_H
#define PERF_BPF_RUN_COVERAGE_FILE_ROLES_H

/* What each file that the target maps has to do with the probed ones. It is worked out once. */

#include "run/coverage/gaps.h"

struct file_role {
	const struct probed_file *probed; /* if it is one of them; else NULL */
	/* Otherwise, the gaps of any process that runs it. They lack the process. */
	struct gaps gaps;
};

struct file_roles;

/* Unless MAY_OPEN, files are judged by their names alone. */
struct file_roles *file_roles__new(const struct probed_files *probed, bool may_open);
void file_roles__delete(struct file_roles *files);
/* MAP is or was a mapping of process PID. NULL if it is not of a file. */
const struct file_role *file_roles__get(struct file_roles *files, pid_t pid,
					const struct task_mapping *map);
/* Which of the probed files MAP is of; or NULL. It opens nothing. */
const struct probed_file *file_roles__find_probed(const struct file_roles *files,
						  const struct task_mapping *map);
/*
 * Whether it is the C library. Nearly every program maps that, so one that does not is worth a
 * warning.
 */
bool probed_file__is_c_library(const struct probed_file *file);

#endif
