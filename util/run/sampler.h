/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_SAMPLER_H
#define PERF_BPF_RUN_SAMPLER_H

/* The source for `profile`: counts stacks at the samples of one event, or at each wait. */

#include "base/text.h"
#include "event/sampling.h"
#include "event/target.h"

struct sampler_opts {
	struct target_opts target;
	struct sampling sampling;
	struct strlist events, outputs;
	const char *summary_path;
	u64 interval_s, duration_ms, map_entries;
	bool off_cpu, with_inlines;
};

/* A whole run. Reports its own errors, and returns the exit status. */
int sampler__run(const struct sampler_opts *opts);

#endif
