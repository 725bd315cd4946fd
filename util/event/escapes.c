// SPDX-License-Identifier: GPL-2.0-only
#include "event/escapes.h"

#include <stdio.h>

#include "base/log.h"

void escapes__note(struct escapes *escapes, const struct perf_event_header *record,
		   const struct evsel *evsel)
{
	const struct comm_record *comm = (const void *)record;
	struct task_step step = { .type = record->type };
	struct sample who;

	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		step.tid = comm->tid;
		snprintf(step.comm, sizeof(step.comm), "%s", comm->comm);
	} else if (record->type == PERF_RECORD_MMAP2) {
		step.tid = ((const struct mmap2_record *)record)->tid;
	} else if (record->type == PERF_RECORD_EXIT) {
		step.tid = ((const struct fork_record *)record)->tid;
	} else {
		return;
	}
	record__parse_ending(&who, record, &evsel->attr);
	step.time_ns = who.time_ns;
	escapes->latest_ns = max(escapes->latest_ns, step.time_ns);
	array__add(&escapes->unsorted, step);
}

static void take_step(struct escapes *escapes, const struct task_step *step)
{
	array__for_each(exec, &escapes->unmapped) {
		if (exec->tid != step->tid)
			continue;
		if (step->type == PERF_RECORD_EXIT && !escapes->nr++)
			escapes->first = *exec;
		*exec = escapes->unmapped.v[--escapes->unmapped.nr];
		break;
	}
	if (step->type == PERF_RECORD_COMM)
		array__add(&escapes->unmapped, *step);
}

/* With a coarse clock, an exec's records can have one time; they come in this order. */
static int rank(const struct task_step *step)
{
	return step->type == PERF_RECORD_COMM ? 0 : step->type == PERF_RECORD_MMAP2 ? 1 : 2;
}

static int by_time(const void *a, const void *b)
{
	const struct task_step *x = a, *y = b;

	return compare(x->time_ns, y->time_ns) ?: compare(rank(x), rank(y));
}

void escapes__end_pass(struct escapes *escapes)
{
	size_t nr_left = 0;

	array__sort(&escapes->unsorted, by_time);
	array__for_each(step, &escapes->unsorted) {
		if (step->time_ns <= escapes->settled_ns)
			take_step(escapes, step);
		else
			escapes->unsorted.v[nr_left++] = *step;
	}
	escapes->unsorted.nr = nr_left;
	escapes->settled_ns = escapes->latest_ns;
}

void escapes__warn(struct escapes *escapes, bool lost_records)
{
	escapes__end_pass(escapes);
	if (escapes->nr)
		pr_warning(
			"process %u%s %s unobserved after executing a set-ID program ('%s'), at which the kernel takes events off a task; -a, -C and -G are not affected",
			escapes->first.tid, escapes->nr > 1 ? " and others" : "",
			lost_records ? "may have gone" : "went", escapes->first.comm);
}

void escapes__release(struct escapes *escapes)
{
	array__release(&escapes->unsorted);
	array__release(&escapes->unmapped);
}
