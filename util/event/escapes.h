/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_ESCAPES_H
#define PERF_BPF_EVENT_ESCAPES_H

/*
 * The kernel takes the events off a task that executes a set-ID program. It reports the exec, and
 * then an exit, before the program is mapped. Any other exec is followed by a mapping.
 */

#include "event/evsel.h"
#include "event/sample.h"
#include "kernel/procfs.h"

struct task_step {
	u64 time_ns;
	u32 type; /* of the record */
	u32 tid;
	char comm[TASK_COMM_LEN];
};

/* A zeroed one has seen none. */
struct escapes {
	ARRAY(struct task_step) unsorted;
	u64 latest_ns, settled_ns;        /* nothing older than the second is still in a ring */
	ARRAY(struct task_step) unmapped; /* execs */
	struct task_step first;
	size_t nr;
};

/* Takes the records of the tracking event, in any order within one pass over the rings. */
void escapes__note(struct escapes *escapes, const struct perf_event_header *record,
		   const struct evsel *evsel);
void escapes__end_pass(struct escapes *escapes);
/* After the last pass. With LOST_RECORDS, a mapping may only have gone missing. */
void escapes__warn(struct escapes *escapes, bool lost_records);
void escapes__release(struct escapes *escapes);

#endif
