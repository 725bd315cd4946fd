/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_AGGREGATE_H
#define PERF_BPF_LOADER_SHARED_AGGREGATE_H

/* Hits that are counted in the kernel, in place of becoming samples. */

#include <sys/types.h>

#include "base/text.h"
#include "probe/model/probe-event.h"

#define AGGREGATE_MAX_KEYS 8

/*
 * Bucket 0 holds 0, and bucket N the values from 2^(N-1) to 2^N - 1. Their negatives are in bucket
 * AGGREGATE_LAST_POSITIVE + N.
 */
#define AGGREGATE_LAST_POSITIVE 64
/*
 * For percentiles, a bucket is divided into equal parts by the bits after a value's highest one. A
 * part is then no wider than 1/32 of its values, and its middle is within 1.6% of each of them.
 */
#define AGGREGATE_PART_BITS 5
#define AGGREGATE_NR_PARTS (1 << AGGREGATE_PART_BITS)

enum aggregate_kind {
	AGGREGATE_NONE,
	AGGREGATE_COUNT,
	AGGREGATE_SUM,
	AGGREGATE_HISTOGRAM,
	AGGREGATE_STATS,
};

struct aggregate_opts {
	enum aggregate_kind kind;
	const char *value; /* unless it is a count */
	struct strlist by;
	bool by_stack;   /* as well as by those */
	bool is_profile; /* a sum then keeps its negative values apart, in a bucket other than 0 */
	bool is_outstanding; /* it is of the open spans, and not of those that end */
	bool lists_spans;    /* then there is no table, but each is printed; the kind is a count */
	bool has_bars;       /* it is a histogram, or statistics with one */
	u64 step;            /* the width of a bar; 0 for powers of two */
	u64 top;             /* how many rows are printed; 0 for all */
	bool clears;         /* each interval starts from zero */
};

/* The bytes of a number, or the copy of a string: see value_printer__print(). */
struct aggregate_key {
	const char *data; /* NULL if it could not be read */
	u32 size;
	bool may_be_cut; /* it ends at a NUL, and fills its room */
};

/* The hits that have the same keys, and whose values are in one bucket and one step. */
struct aggregate_row {
	struct aggregate_key *keys; /* owned, in one block with their data and the parts */
	const char *function;       /* for a key that is the site's function, if that is known */
	u64 stack_id;               /* with `by_stack`: see bpf_skel/stack-id.h */
	/* If a key has user addresses to name: in which process, and when by CLOCK_MONOTONIC. */
	pid_t pid;
	u64 time_ns;

	bool no_value;    /* the value could not be read */
	bool is_doubtful; /* it may count a function whose count may not be the source's */
	u32 bucket;
	u64 count;
	__int128 sum;
	__int128 steps; /* the values divided by the step, and rounded down */

	/* For AGGREGATE_STATS. These go by the values' magnitudes. */
	u64 least, most;
	const u64 *parts; /* AGGREGATE_NR_PARTS counts */
};

struct evsel;

/* One hook's counts, in no order. Rows may have the same keys, bucket and step. */
struct aggregate {
	const struct evsel *event;
	/* For one of several tracepoints: the text that named them, at the same address in all. */
	const char *list;
	/* NULL for the site's function, whose key is an address. */
	const struct probe_arg *columns[AGGREGATE_MAX_KEYS];
	bool is_duration; /* of the value */
	bool is_doubtful; /* some function's count is */
	ARRAY(struct aggregate_row) rows;
};

DEFINE_ARRAY(aggregates, struct aggregate);

void aggregates__release(struct aggregates *aggregates);

#endif
