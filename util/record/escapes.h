/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RECORD_ESCAPES_H
#define PERF_BPF_RECORD_ESCAPES_H

/*
 * The kernel takes the events off a task that executes a set-ID program, and reports that as an
 * exit. This notices those that still run when the report is read.
 */

#include "base/array.h"
#include "event/evsel.h"
#include "event/sample.h"

#define ESCAPES_RECENT 256

struct task_moment {
	u32 tid;
	u64 time_ns;
};

/* A zeroed one has seen none. */
struct escapes {
	ARRAY(struct task_moment) suspects;
	struct task_moment recent_execs[ESCAPES_RECENT];
	size_t nr_execs;
};

/* Takes the records of the tracking event, in any order. */
void escapes__note(struct escapes *escapes, const struct perf_event_header *record,
		   const struct evsel *evsel);
void escapes__warn(const struct escapes *escapes);
void escapes__release(struct escapes *escapes);

#endif
