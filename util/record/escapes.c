// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a thread other than the first calls exec, the first exits and its number lives on. That is
 * no escape, and it is told apart by the exec that is then reported.
 */
#include "record/escapes.h"

#include "base/log.h"
#include "kernel/procfs.h"

static bool is_explained(struct task_moment exit, struct task_moment exec)
{
	return exec.tid == exit.tid && exec.time_ns >= exit.time_ns;
}

static void note_exec(struct escapes *escapes, struct task_moment exec)
{
	size_t nr_left = 0;

	escapes->recent_execs[escapes->nr_execs++ % ESCAPES_RECENT] = exec;
	array__for_each(suspect, &escapes->suspects) {
		if (!is_explained(*suspect, exec))
			escapes->suspects.v[nr_left++] = *suspect;
	}
	escapes->suspects.nr = nr_left;
}

static void note_exit(struct escapes *escapes, const struct fork_record *record)
{
	const struct task_moment exit = { record->tid, record->time_ns };
	struct task_status status;
	struct error *foreign_proc;

	if (record->pid != record->tid || !procfs__is_running((pid_t)exit.tid) ||
	    !procfs__read_status((pid_t)exit.tid, &status) || status.tgid != (pid_t)exit.tid)
		return;
	for (size_t i = 0; i < ESCAPES_RECENT; i++) {
		if (is_explained(exit, escapes->recent_execs[i]))
			return;
	}
	array__for_each(suspect, &escapes->suspects) {
		if (suspect->tid == exit.tid)
			return;
	}
	foreign_proc = procfs__check_namespace();
	if (!foreign_proc)
		array__add(&escapes->suspects, exit);
	error__delete(foreign_proc);
}

void escapes__note(struct escapes *escapes, const struct perf_event_header *record,
		   const struct evsel *evsel)
{
	struct sample who;

	record__parse_ending(&who, record, &evsel->attr);
	if (record->type == PERF_RECORD_EXIT)
		note_exit(escapes, (const void *)record);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		note_exec(escapes, (struct task_moment){ ((const struct comm_record *)record)->tid,
							 who.time_ns });
}

void escapes__warn(const struct escapes *escapes)
{
	if (escapes->suspects.nr)
		pr_warning(
			"process %u%s went unobserved after executing a set-ID program, at which the kernel takes events off a task; -a, -C and -G are not affected",
			escapes->suspects.v[0].tid, escapes->suspects.nr > 1 ? " and others" : "");
}

void escapes__release(struct escapes *escapes)
{
	array__release(&escapes->suspects);
}
