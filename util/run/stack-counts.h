/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_STACK_COUNTS_H
#define PERF_BPF_RUN_STACK_COUNTS_H

/* The source for `trace --by stack`: counts the recorder's hits by stack, as a profile. */

#include "run/recorder.h"

struct stack_counts_opts {
	const char *path; /* or NULL, to print the largest stacks */
	bool is_sum;
	u64 interval_ms; /* or 0 */
};

/* A whole run. Reports its own errors, and returns the exit status. */
int stack_counts__run(const struct stack_counts_opts *opts, struct run_opts *run_opts);

#endif
