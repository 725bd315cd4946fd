// SPDX-License-Identifier: GPL-2.0-only
#include "event/warm-up.h"

#include <signal.h>

#include "event/evsel.h"

static void *open_dummy(void *fd)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER7,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};

	*(int *)fd = sys_perf_event_open(&attr, 0, -1, -1, 0);
	return NULL;
}

void warm_up__begin(struct warm_up *warm_up)
{
	sigset_t all, before;

	/* The thread inherits this mask, and so takes no signal away from the run. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	warm_up->begun = pthread_create(&warm_up->thread, NULL, open_dummy, &warm_up->fd) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void warm_up__end(struct warm_up *warm_up)
{
	if (!warm_up->begun)
		return;
	pthread_join(warm_up->thread, NULL);
	closep(&warm_up->fd);
	warm_up->begun = false;
}
