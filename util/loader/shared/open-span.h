/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_OPEN_SPAN_H
#define PERF_BPF_LOADER_SHARED_OPEN_SPAN_H

/* What --outstanding reports of a span, or of a call, that has not ended. */

#include "loader/shared/aggregate.h"

/* The values of each span start with these. In a table, the last three may be left unread. */
enum open_value {
	OPEN_AGE,
	OPEN_PID,
	OPEN_TID,
	OPEN_CPU,
	OPEN_COMM,
	OPEN_FIRST_FIELD,
};

struct open_span {
	u64 start_ns; /* by CLOCK_MONOTONIC */
	u64 stack_id;
	struct aggregate_key *values; /* owned, in one block with their data */
};

/* The open spans of one event that its filter keeps, in no order. */
struct open_spans {
	const struct evsel *event;
	/* For each value, its text, type and style; NULL if it is left out. Borrowed. */
	ARRAY(const struct probe_arg *) columns;
	ARRAY(struct open_span) list;
};

void open_spans__release(struct open_spans *spans);

#endif
