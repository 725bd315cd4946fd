/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_SUMMARY_FILE_H
#define PERF_BPF_RUN_SUMMARY_FILE_H

/*
 * The file of --summary. A bad path stops the run before it starts, but an old file stays till
 * then.
 */

#include "base/error.h"

struct summary_file {
	const char *path; /* "-" for a standard stream; or NULL */
	int fd;           /* or -1 */
	bool is_new, is_committed;
};

/* OUTPUT_PATH, unless NULL, must be another file. "-" is stderr if STDOUT_IS_TAKEN. */
struct error *summary_file__open(struct summary_file *file, const char *output_path,
				 bool stdout_is_taken);
/* Empties it, once the run has started. */
struct error *summary_file__commit(struct summary_file *file);
/* Removes a new file that was never committed. */
void summary_file__release(struct summary_file *file);

#endif
