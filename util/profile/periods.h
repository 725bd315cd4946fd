/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_PERIODS_H
#define PERF_BPF_PROFILE_PERIODS_H

/* Cuts a run into periods, and exports a counter's report for each. */

#include "profile/counter.h"

/* The owner sets all but the times. Everything is borrowed. */
struct periods {
	struct stack_counter *counter;
	const struct strlist *paths;
	const char *event;
	const struct strlist *fields; /* of the reports; or NULL */
	u64 sample_ns;                /* the time that one sample stands for; or 0 */
	u64 length_ns;                /* 0 if the whole run is one period */

	u64 start_ns, start_real_ns;
};

void periods__begin(struct periods *periods);
/* Does the counter's work, and ends the period if it has lasted long enough. */
struct error *periods__work(struct periods *periods);
/* Ends this period and begins the next. After stack_counter__stop(), this one is the last. */
struct error *periods__end(struct periods *periods);

#endif
