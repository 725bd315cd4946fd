/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TASKS_H
#define PERF_BPF_TRACE_TASKS_H

/* The name of each thread, from records that come in time order. */

#include "event/sample.h"

/* A zeroed one is empty. */
struct tasks {
	struct task *by_tid;
	bool json;
};

/* Takes COMM, FORK and EXIT records, and ignores the others. */
void tasks__note(struct tasks *tasks, const struct perf_event_header *record);
/* "COMM/TID", or the JSON members "comm", "pid" and "tid", each after a comma. */
void print__task(struct strbuf *out, const char *comm, u32 pid, u32 tid, bool json);
/* The same, with the name that the thread has by now. */
void tasks__print(struct tasks *tasks, u32 pid, u32 tid, struct strbuf *out);
/* Drops the threads that had already exited at the last call. */
void tasks__sweep(struct tasks *tasks);
void tasks__release(struct tasks *tasks);

#endif
