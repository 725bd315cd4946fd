/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_THREAD_H
#define PERF_BPF_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread with asynchronous signals blocked. Returns false, with errno set, on failure. */
bool thread__start(pthread_t *thread, void *(*fn)(void *), void *arg);

#endif
