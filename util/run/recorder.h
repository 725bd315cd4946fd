/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_RECORDER_H
#define PERF_BPF_RUN_RECORDER_H

/* The source that loads BPF objects, opens perf events, and collects their records for a sink. */

#include "loader/probed-files.h"
#include "run/control.h"
#include "run/leases.h"
#include "run/options.h"
#include "run/run.h"
#include "run/summary-file.h"
#include "run/summary.h"

struct recorder {
	struct source source;
	struct run_opts *opts;
	struct sink *sink;

	/* Sources that come after this one may use these. */
	struct bpf_loader *loader;
	struct evlist evlist;
	struct summary summary; /* once it has finished */

	struct chains *chains; /* or NULL */
	struct symbolizer symbolizer;
	struct collector collector;
	struct rendering rendering;
	struct control control;
	struct rate_guard guard;
	struct probed_files files;
	struct leases leases;
	struct summary_file summary_file;

	bool enabled, switch_due, has_counts;
	u64 switched_ms;
	size_t nr_toggled;
	u64 toggled_ns; /* when the events last were switched */
};

/* It may adjust OPTS to the target. The run releases all that it holds. */
void recorder__init(struct recorder *recorder, struct run_opts *opts, struct sink *sink);
/* The settings for a run that has this recorder. */
struct run_config recorder__config(const struct recorder *recorder);
/* A whole run, with NEXT as a second source unless it is NULL. Returns the exit status. */
int recorder__run(struct recorder *recorder, struct source *next);

#endif
