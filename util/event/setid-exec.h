/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_SETID_EXEC_H
#define PERF_BPF_EVENT_SETID_EXEC_H

/*
 * Processes of the target that get away from the run.
 *
 * The kernel takes the events off a task that executes a set-ID program. It reports the exec, and
 * then an exit, before the program is mapped. Any other exec is followed by a mapping.
 *
 * A daemon outlives the command that started it, and the run ends with the command.
 */

#include "event/target.h"
#include "event/task-steps.h"

/* A zeroed one has seen none. */
struct escapes {
	struct task_steps steps;
	ARRAY(struct task_step) unmapped; /* execs */
	struct task_step first;
	size_t nr;
	struct pid_list children; /* the processes that were forked and have not exited */
};

/* Takes the records of the tracking event, in any order within one pass over the rings. */
void escapes__note(struct escapes *escapes, const struct perf_event_header *record,
		   const struct evsel *evsel);
void escapes__end_pass(struct escapes *escapes);
/*
 * Call it after the last pass. With LOST_RECORDS, an exec without a mapping may only mean that the
 * mapping's record was lost.
 */
void escapes__warn(struct escapes *escapes, bool lost_records);
/* After that: says so if the run has ended with a command that left processes running. */
void escapes__tell_of_daemons(const struct escapes *escapes, const struct target *target);
void escapes__release(struct escapes *escapes);

#endif
