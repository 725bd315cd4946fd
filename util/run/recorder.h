/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_RECORDER_H
#define PERF_BPF_RUN_RECORDER_H

/* A run from start to end: set up, start the command, collect records, tear down, sum up. */

#include "run/options.h"
#include "run/sink.h"

/* Reports its own errors, and returns the exit status. It may adjust OPTS to the target. */
int run__main(struct run_opts *opts, struct sink *sink);

#endif
