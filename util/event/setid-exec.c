// SPDX-License-Identifier: GPL-2.0-only
#include "event/setid-exec.h"

#include <signal.h>

#include "base/log.h"

void escapes__note(struct escapes *escapes, const struct perf_event_header *record,
		   const struct evsel *evsel)
{
	task_steps__note(&escapes->steps, record, evsel);
}

static void follow_exec(struct escapes *escapes, const struct task_step *step)
{
	array__for_each(exec, &escapes->unmapped) {
		if (exec->tid != step->tid)
			continue;
		if (step->kind == TASK_EXITS && !escapes->nr++)
			escapes->first = *exec;
		*exec = escapes->unmapped.v[--escapes->unmapped.nr];
		break;
	}
	if (step->kind == TASK_EXECS)
		array__add(&escapes->unmapped, *step);
}

/* A process lives on after its first thread has exited. */
static void follow_children(struct pid_list *children, const struct task_step *step)
{
	if (step->kind == TASK_FORKS && step->pid == step->tid)
		array__add(children, step->pid);
	for (size_t i = children->nr; step->kind == TASK_EXITS && step->pid == step->tid && i--;) {
		if (children->v[i] != step->pid)
			continue;
		if (kill(step->pid, 0) < 0 || !procfs__is_running(procfs__live_thread(step->pid)))
			children->v[i] = children->v[--children->nr];
		break;
	}
}

static void take_step(const struct task_step *step, void *arg)
{
	struct escapes *escapes = arg;

	if (step->kind != TASK_FORKS)
		follow_exec(escapes, step);
	follow_children(&escapes->children, step);
}

void escapes__end_pass(struct escapes *escapes)
{
	task_steps__end_pass(&escapes->steps, take_step, escapes);
}

void escapes__warn(struct escapes *escapes, bool lost_records)
{
	escapes__end_pass(escapes);
	if (escapes->nr)
		pr_warning(
			"process %d%s %s unobserved after executing a set-ID program ('%s'), at which the kernel takes events off a task; -a, -C and -G are not affected",
			escapes->first.tid, escapes->nr > 1 ? " and others" : "",
			lost_records ? "may have gone" : "went", escapes->first.comm);
}

void escapes__tell_of_daemons(const struct escapes *escapes, const struct target *target)
{
	struct task_status first = { 0 };
	size_t nr = 0;

	if (target->kind != TARGET_COMMAND || !target->workload.exited)
		return;
	array__for_each(pid, &escapes->children) {
		if (procfs__is_running(procfs__live_thread(*pid)) &&
		    (nr || procfs__read_status(*pid, &first)))
			nr++;
	}
	if (nr)
		pr_notice(
			"the run ended with the command, which left process %d ('%s')%s running, as a daemon does; keep it in the foreground, or attach with -p %d",
			first.tgid, first.comm, nr > 1 ? " and others" : "", first.tgid);
}

void escapes__release(struct escapes *escapes)
{
	task_steps__release(&escapes->steps);
	array__release(&escapes->unmapped);
	array__release(&escapes->children);
}
