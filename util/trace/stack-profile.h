/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_STACK_PROFILE_H
#define PERF_BPF_TRACE_STACK_PROFILE_H

/* A count or a sum by stack as a profile: the table's rows become stacks, and its fields labels. */

#include "run/options.h"

struct stack_profile_opts {
	const char *path; /* or NULL, to print the largest stacks */
	u64 interval_ms;  /* or 0 */
};

/* A whole run. Reports its own errors, and returns the exit status. */
int stack_profile__run(const struct stack_profile_opts *opts, struct run_opts *run_opts);

#endif
