/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_SUMMARY_H
#define PERF_BPF_RUN_SUMMARY_H

/* The summary of a run: for each event, what became of its hits. */

#include "run/collector.h"
#include "run/cost.h"
#include "run/max-rate.h"

struct summary_line {
	const struct evsel *evsel;
	const char *list; /* the text that named several tracepoints of one table; or NULL */
	bool has_program;
	struct hit_totals totals;
	struct strlist doubtful; /* the functions whose counts may not be the source's */
	u64 lost_in_rings;
	u64 unwritten;  /* of the lost, those that reached us but not the output */
	u64 too_big;    /* and of those, the ones that no record can hold */
	u64 past_limit; /* samples after the last of --max-events: neither kept nor lost */
	u64 throttles;
	const struct watch *detached; /* or NULL */
	bool has_cost;
	struct cost cost;
};

struct summary {
	const struct rate_guard *guard;
	u64 enabled_ns; /* how long the events were */
	bool has_cpu_gap, has_max_events;
	bool reader_has_left; /* so samples that were not written are no surprise */
	ARRAY(struct summary_line) lines;
	u64 lost_tracking;                    /* records of mappings and tasks */
	const struct gaps *gaps;              /* or NULL */
	const struct profile_summary *stacks; /* those that programs took IDs of; or NULL */
	struct strbuf maps;                   /* a JSON object; or empty */
};

/* After the last drain, with the events still open. Also tells the sink what was lost. */
void summary__balance(struct summary *summary, struct collector *collector);
void summary__print(const struct summary *summary);
/* NAME is for errors. */
struct error *summary__write_json(const struct summary *summary, int fd, const char *name);
void summary__release(struct summary *summary);

#endif
