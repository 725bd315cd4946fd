/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_TASK_STEPS_H
#define PERF_BPF_EVENT_TASK_STEPS_H

/* The forks, execs, mappings and exits that the rings of all CPUs report, put in order of time. */

#include "event/evsel.h"
#include "event/sample.h"
#include "kernel/procfs.h"

/* In the order in which they can happen to one task at one tick of a coarse clock. */
enum task_step_kind {
	TASK_FORKS,
	TASK_EXECS,
	TASK_MAPS,
	TASK_EXITS,
};

struct task_step {
	enum task_step_kind kind;
	u64 time_ns, number;
	pid_t pid, tid;
	pid_t parent;             /* of a fork: the process that made it */
	char comm[TASK_COMM_LEN]; /* of an exec */
	struct task_mapping map;
};

/* A zeroed one is empty. */
struct task_steps {
	ARRAY(struct task_step) unsorted;
	u64 latest_ns, settled_ns; /* nothing older than the second is still in a ring */
	u64 nr_noted;
};

/* Takes the records of the tracking event, in any order within one pass over the rings. */
void task_steps__note(struct task_steps *steps, const struct perf_event_header *record,
		      const struct evsel *evsel);
/*
 * Hands over the steps that no record of a later pass can precede. After the last pass, call it
 * once more to get the rest.
 */
void task_steps__end_pass(struct task_steps *steps,
			  void (*fn)(const struct task_step *step, void *arg), void *arg);
void task_steps__release(struct task_steps *steps);

#endif
