/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_SAMPLER_H
#define PERF_BPF_RUN_SAMPLER_H

/* A run of `perf-bpf profile`, from the target to the files. */

#include "base/text.h"
#include "event/sampling.h"
#include "event/target.h"

struct profile_opts {
	struct target_opts target;
	struct sampling sampling;
	struct strlist events, outputs;
	const char *summary_path;
	u64 interval_s, map_entries;
	bool off_cpu, with_inlines;
};

/* Sets STATUS to the command's, even along with an error if the command could not be run. */
struct error *profile__run(const struct profile_opts *opts, int *status);
struct error *profile__diff(const struct profile_opts *opts, const char *before, const char *after);

#endif
