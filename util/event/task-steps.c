// SPDX-License-Identifier: GPL-2.0-only
#include "event/task-steps.h"

#include <stdio.h>

static struct task_step mapping_step(const struct mmap2_record *mmap)
{
	return (struct task_step){
		.kind = TASK_MAPS,
		.pid = (pid_t)mmap->pid,
		.tid = (pid_t)mmap->tid,
		.map = { mmap->start, mmap->start + mmap->len, mmap->file_off, mmap->major,
			 mmap->minor, mmap->inode, mmap->prot, mmap->flags, xstrdup(mmap->path) },
	};
}

void task_steps__note(struct task_steps *steps, const struct perf_event_header *record,
		      const struct evsel *evsel)
{
	const struct comm_record *comm = (const void *)record;
	const struct fork_record *task = (const void *)record;
	struct task_step step = { 0 };
	struct sample who;

	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		step.kind = TASK_EXECS;
		step.pid = (pid_t)comm->pid;
		step.tid = (pid_t)comm->tid;
		snprintf(step.comm, sizeof(step.comm), "%s", comm->comm);
	} else if (record->type == PERF_RECORD_MMAP2) {
		step = mapping_step((const void *)record);
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		step.kind = record->type == PERF_RECORD_FORK ? TASK_FORKS : TASK_EXITS;
		step.pid = (pid_t)task->pid;
		step.tid = (pid_t)task->tid;
		step.parent = (pid_t)task->ppid;
	} else {
		return;
	}
	record__parse_ending(&who, record, &evsel->attr);
	step.time_ns = who.time_ns;
	step.number = steps->nr_noted++;
	steps->latest_ns = max(steps->latest_ns, step.time_ns);
	array__add(&steps->unsorted, step);
}

static int by_time(const void *a, const void *b)
{
	const struct task_step *x = a, *y = b;

	return compare(x->time_ns, y->time_ns)   ?:
		       compare(x->kind, y->kind) ?:
						   compare(x->number, y->number);
}

void task_steps__end_pass(struct task_steps *steps,
			  void (*fn)(const struct task_step *step, void *arg), void *arg)
{
	size_t nr_left = 0;

	array__sort(&steps->unsorted, by_time);
	array__for_each(step, &steps->unsorted) {
		if (step->time_ns > steps->settled_ns) {
			steps->unsorted.v[nr_left++] = *step;
			continue;
		}
		fn(step, arg);
		free((char *)step->map.path);
	}
	steps->unsorted.nr = nr_left;
	steps->settled_ns = steps->latest_ns;
}

void task_steps__release(struct task_steps *steps)
{
	array__for_each(step, &steps->unsorted)
		free((char *)step->map.path);
	array__release(&steps->unsorted);
}
