/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_STACK_COUNTS_H
#define PERF_BPF_RUN_STACK_COUNTS_H

/* For hits that are counted by stack in the kernel: writes them as `perf-bpf profile` would. */

#include "base/text.h"
#include "run/sink.h"

struct stack_sink_opts {
	const char *path; /* or NULL, to print the largest stacks */
	bool is_sum;
	u64 interval_ms; /* or 0 */
};

struct error *stack_sink__new(const struct stack_sink_opts *opts, struct sink **sink);
void stack_sink__delete(struct sink *sink);
DEFINE_CLEANUP(stack_sink__delete, struct sink)

#endif
