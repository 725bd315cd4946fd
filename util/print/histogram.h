/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_HISTOGRAM_H
#define PERF_BPF_PRINT_HISTOGRAM_H

/* Counts by powers of two: bucket 0 holds the value 0, and bucket N holds 2^(N-1) to 2^N - 1. */

#include "base/strbuf.h"

#define HISTOGRAM_BUCKETS 65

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

#endif
