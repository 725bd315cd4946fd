/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_HISTOGRAM_H
#define PERF_BPF_PRINT_HISTOGRAM_H

/* Counts of values as bars, by powers of two or by equal steps. */

#include "base/array.h"
#include "base/strbuf.h"

#define HISTOGRAM_BUCKETS 65

/* Bucket 0 holds the value 0, and bucket N holds 2^(N-1) to 2^N - 1. */
struct histogram {
	u64 counts[HISTOGRAM_BUCKETS];
	u64 nr_negative;
	bool is_duration; /* the values are nanoseconds */
};

/*
 * In text, a line with a bar for each bucket from the first to the last that is in use, each after
 * a newline. In JSON, an array of {"min", "max", "count"} for those that are in use.
 */
void print__histogram(struct strbuf *out, const struct histogram *histogram, bool json);

/* It has the values from `steps` times the step up to the next multiple. */
struct linear_bar {
	__int128 steps;
	u64 count;
};

struct linear_histogram {
	u64 step;
	bool is_duration;
	ARRAY(struct linear_bar) bars;
};

/* STEPS must not be less than in the call before, and COUNT is not 0. */
void linear_histogram__add(struct linear_histogram *histogram, __int128 steps, u64 count);
/* As print__histogram(). */
void print__linear_histogram(struct strbuf *out, const struct linear_histogram *histogram,
			     bool json);

#endif
