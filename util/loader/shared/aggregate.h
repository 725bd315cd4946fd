/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_AGGREGATE_H
#define PERF_BPF_LOADER_SHARED_AGGREGATE_H

/* Hits that are counted in the kernel, in place of becoming samples. */

#include "base/array.h"
#include "base/text.h"

#define AGGREGATE_MAX_KEYS 8
#define AGGREGATE_MAX_ROWS 65536
/* Bucket 0 holds 0, bucket N the values from 2^(N-1) to 2^N - 1, and this one those below 0. */
#define AGGREGATE_NEGATIVE_BUCKET 65

enum aggregate_kind {
	AGGREGATE_NONE,
	AGGREGATE_COUNT,
	AGGREGATE_SUM,
	AGGREGATE_HISTOGRAM,
};

struct aggregate_opts {
	enum aggregate_kind kind;
	const char *value; /* the field of a sum or histogram */
	struct strlist by;
	bool by_stack; /* each hit then goes on to the unwinder, which counts it again */
};

struct aggregate_row {
	struct strlist keys; /* one for each of `by`: "(fault)" if it could not be read */
	bool no_value;       /* the value could not be read */
	bool is_doubtful;    /* it may count a function whose count may not be the source's */
	u32 bucket;
	u32 unread_keys, decimal_keys; /* a bit for each key */
	u64 count;
	__int128 sum;
};

/* The counts so far, in no order. Rows may have the same keys and bucket. */
struct aggregate {
	bool is_signed, is_duration; /* of the value */
	bool is_doubtful;            /* some function's count is */
	ARRAY(struct aggregate_row) rows;
};

void aggregate__release(struct aggregate *aggregate);

#endif
