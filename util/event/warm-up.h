/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_WARM_UP_H
#define PERF_BPF_EVENT_WARM_UP_H

/*
 * Opening the first event on a task, after a second without any, waits 10 ms or more for the
 * scheduler's hooks to be switched on. This starts that wait early, beside other work.
 */

#include <pthread.h>
#include <stdbool.h>

/* A zeroed one has not begun. */
struct warm_up {
	bool begun;
	pthread_t thread;
	int fd;
};

void warm_up__begin(struct warm_up *warm_up);
/* Once the real events are open, or never will be. */
void warm_up__end(struct warm_up *warm_up);

#endif
