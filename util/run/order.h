/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_ORDER_H
#define PERF_BPF_RUN_ORDER_H

/* Puts the records of all CPUs in time order. */

#include "event/evsel.h"
#include "event/sample.h"

struct order_entry {
	u64 time_ns;
	size_t offset; /* in `records`; it also keeps equal times in the order they came in */
	const struct evsel *evsel;
};

/* A zeroed one is empty. */
struct order {
	struct strbuf records, spare;
	ARRAY(struct order_entry) entries;
	u64 newest_ns;
	u64 safe_ns; /* no record that is yet to come is older */
	bool is_unsorted;
};

typedef void order_fn(const struct perf_event_header *record, const struct evsel *evsel, void *arg);

void order__add(struct order *order, const struct perf_event_header *record,
		const struct evsel *evsel, u64 time_ns);
/* After each pass over the rings: hands over those that nothing can precede any more, or ALL. */
void order__flush(struct order *order, bool all, order_fn *fn, void *arg);
void order__release(struct order *order);

#endif
