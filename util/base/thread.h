/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_THREAD_H
#define PERF_BPF_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread with asynchronous signals blocked. Returns false, with errno set, on failure. */
bool thread__start(pthread_t *thread, void *(*fn)(void *), void *arg);

enum helper_result {
	HELPER_ENDED,
	HELPER_KILLED,
	HELPER_NOT_STARTED,
};

/*
 * Runs WORK to its end in a helper process, where it has timers, a process group and tracees of its
 * own. The helper shares our memory and descriptors, as after vfork(), so it is cheap to start and
 * to end. It starts with all signals blocked, sends no SIGCHLD, and no ordinary wait() sees it.
 */
enum helper_result thread__run_apart(int (*work)(void *arg), void *arg);

#endif
