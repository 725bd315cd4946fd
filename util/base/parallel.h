/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_PARALLEL_H
#define PERF_BPF_BASE_PARALLEL_H

/* Spreads independent jobs over the processors. */

#include "base/compiler.h"

#define PARALLEL_MAX_THREADS 8

/* How many threads are worth starting to read this many bytes: at least 1. */
unsigned int parallel__nr_threads(size_t bytes);
/* Calls RUN once for each job, with the number of the thread that it is in, and waits for all. */
void parallel__run(unsigned int nr_threads, size_t nr_jobs,
		   void (*run)(void *ctx, unsigned int thread, size_t job), void *ctx);

#endif
