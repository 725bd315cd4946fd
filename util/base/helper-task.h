/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_HELPER_TASK_H
#define PERF_BPF_BASE_HELPER_TASK_H

/*
 * Runs one function in a process of its own, for work that needs its own timers, process group or
 * tracees. The process shares our memory and descriptors, as after vfork(), so it is cheap to start
 * and to end. It starts with all signals blocked, sends no SIGCHLD, and no ordinary wait() sees it.
 */

enum helper_result {
	HELPER_ENDED,
	HELPER_KILLED,
	HELPER_NOT_STARTED,
};

/* Returns when the process has ended. What WORK returns is ignored. */
enum helper_result helper_task__run(int (*work)(void *arg), void *arg);

#endif
