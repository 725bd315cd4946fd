/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_MAX_RATE_H
#define PERF_BPF_RUN_MAX_RATE_H

/*
 * --max-rate: detaches the probes and tracepoints that fire too often. It has a thread of its own,
 * so that the target is set free even while the run waits for a slow reader or disk.
 */

#include <pthread.h>
#include <semaphore.h>

#include "loader/detach.h"
#include "run/rate.h"

struct watch {
	const char *name;
	struct evsel *evsel; /* as perf.data lists it; NULL for a link */
	struct hook *hook;   /* NULL without a program */
	struct rate rate;

	bool is_detached;
	u64 excess_rate; /* hits a second; 0 unless that was why */
	u64 detached_ns; /* from the start */
};

/* A zeroed one watches nothing. */
struct rate_guard {
	u64 max_rate, start_ns;
	struct bpf_loader *loader;
	const struct evsel_list *evsels;
	ARRAY(struct watch) watches;

	pthread_mutex_t lock; /* held while anything is detached */
	pthread_t thread;
	bool running;
	sem_t stop;
	/* The thread fills this in order, and publishes the number. */
	const struct watch **detached;
	size_t nr_detached, nr_reported;
};

/* Before the events are enabled. With a MAX_RATE of 0, it detaches nothing by itself. */
struct error *rate_guard__start(struct rate_guard *guard, u64 max_rate, struct bpf_loader *loader,
				const struct evsel_list *evsels);
/* Detaches those of HOOKS that are still attached. Any thread but the run's may call it. */
void rate_guard__detach(struct rate_guard *guard, const struct hook_list *hooks);
/* Warns of what has been detached for its rate since the last call. */
void rate_guard__report(struct rate_guard *guard);
/* Call it before the hits are totalled. */
void rate_guard__stop(struct rate_guard *guard);
/* After the stop: NULL unless EVSEL was detached. */
const struct watch *rate_guard__find_detached(const struct rate_guard *guard,
					      const struct evsel *evsel);
void rate_guard__release(struct rate_guard *guard);

#endif
