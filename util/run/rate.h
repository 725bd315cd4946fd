/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_RATE_H
#define PERF_BPF_RUN_RATE_H

/* Tells from the readings of a counter whether it has risen by more than a limit in a second. */

#include "base/compiler.h"

#define RATE_TICK_MS 50
#define RATE_NR_READINGS (1000 / RATE_TICK_MS + 1)

struct rate_reading {
	u64 time_ns, count;
};

/* A zeroed one has no readings. */
struct rate {
	struct rate_reading recent[RATE_NR_READINGS];
	size_t nr;
};

/*
 * Adds COUNT, which was read between FROM_NS and TO_NS. If that is certain to break LIMIT, returns
 * the hits a second that did; otherwise 0.
 */
u64 rate__add(struct rate *rate, u64 count, u64 from_ns, u64 to_ns, u64 limit);

#endif
