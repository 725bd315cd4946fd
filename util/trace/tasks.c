// SPDX-License-Identifier: GPL-2.0-only
#include "trace/tasks.h"

#include <stdio.h>
#include <uthash.h>

#include "kernel/procfs.h"
#include "print/text.h"

#define NO_TASK UINT32_MAX
#define LABEL_WIDTH 20

struct task {
	u32 tid;
	char comm[TASK_COMM_LEN];
	struct strbuf label; /* empty until it is needed */
	/* A thread is still sampled for a moment after its exit has been reported. */
	bool has_exited, is_due;
	UT_hash_handle hh;
};

static struct task *get_task(struct tasks *tasks, u32 tid)
{
	struct task *task;

	HASH_FIND_INT(tasks->by_tid, &tid, task);
	if (!task) {
		task = xzalloc(sizeof(*task));
		task->tid = tid;
		snprintf(task->comm, sizeof(task->comm), "%s", tid ? "?" : "swapper");
		HASH_ADD_INT(tasks->by_tid, tid, task);
	}
	return task;
}

static void set_comm(struct task *task, const char *comm)
{
	if (comm != task->comm)
		snprintf(task->comm, sizeof(task->comm), "%s", comm);
	strbuf__truncate(&task->label, 0);
	task->has_exited = task->is_due = false;
}

void tasks__note(struct tasks *tasks, const struct perf_event_header *record)
{
	const struct comm_record *comm = (const void *)record;
	const struct fork_record *fork = (const void *)record;

	if (record->type == PERF_RECORD_COMM)
		set_comm(get_task(tasks, comm->tid), comm->comm);
	else if (record->type == PERF_RECORD_FORK)
		set_comm(get_task(tasks, fork->tid), get_task(tasks, fork->ptid)->comm);
	else if (record->type == PERF_RECORD_EXIT)
		get_task(tasks, fork->tid)->has_exited = true;
}

void print__task(struct strbuf *out, const char *comm, u32 pid, u32 tid, bool json)
{
	size_t start = out->len;

	if (json && tid == NO_TASK) {
		strbuf__addstr(out, ",\"comm\":null,\"pid\":null,\"tid\":null");
	} else if (json) {
		strbuf__addstr(out, ",\"comm\":");
		print__name(out, comm, true);
		strbuf__addf(out, ",\"pid\":%d,\"tid\":%u", (pid_t)pid, tid);
	} else {
		print__name(out, tid == NO_TASK ? "-" : comm, false);
		if (tid != NO_TASK)
			strbuf__addf(out, "/%u", tid);
		while (out->len - start < LABEL_WIDTH)
			strbuf__addch(out, ' ');
	}
}

void tasks__print(struct tasks *tasks, u32 pid, u32 tid, struct strbuf *out)
{
	struct task *task = get_task(tasks, tid);

	if (!task->label.len)
		print__task(&task->label, task->comm, pid, tid, tasks->json);
	strbuf__add(out, task->label.data, task->label.len);
}

static void drop_tasks(struct tasks *tasks, bool all)
{
	struct task *task = tasks->by_tid, *next;

	HASH_CLEAR(hh, tasks->by_tid);
	for (; task; task = next) {
		next = task->hh.next;
		if (all || task->is_due) {
			strbuf__release(&task->label);
			free(task);
			continue;
		}
		task->is_due = task->has_exited;
		HASH_ADD_INT(tasks->by_tid, tid, task);
	}
}

void tasks__sweep(struct tasks *tasks)
{
	drop_tasks(tasks, false);
}

void tasks__release(struct tasks *tasks)
{
	drop_tasks(tasks, true);
}
