/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COST_H
#define PERF_BPF_RUN_COST_H

/* An estimate of the processor time that an event's hits have taken from the target. */

#include "base/strbuf.h"
#include "event/evsel.h"
#include "loader/shared/hit-totals.h"

/* What has been measured on this machine so far. A zeroed one has nothing. */
struct trap_times {
	bool has_breakpoint, has_step;
	u64 breakpoint_ns, step_ns;
};

/* The two differ if only some sites are single-stepped, as hits are not counted by site. */
struct cost {
	u64 least_ns, most_ns;
};

/* EVSEL is the event that perf.data lists. False if there is no estimate for it. */
bool cost__estimate(struct cost *cost, const struct hit_totals *totals, const struct evsel *evsel,
		    struct trap_times *times);
/* Appends "about 1.2 s, 31% of one CPU", with the cost of each of HITS unless that is 0. */
void cost__describe(struct cost cost, u64 hits, u64 elapsed_ns, struct strbuf *out);

#endif
