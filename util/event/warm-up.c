// SPDX-License-Identifier: GPL-2.0-only
#include "event/warm-up.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "kernel/perf-event.h"

static void *open_dummy(void *fd)
{
	struct perf_event_attr attr = {
		DUMMY_EVENT_ATTR,
	};

	*(int *)fd = sys_perf_event_open(&attr, 0, -1, -1, 0);
	return NULL;
}

void warm_up__begin(struct warm_up *warm_up)
{
	warm_up->begun = thread__start(&warm_up->thread, open_dummy, &warm_up->fd);
}

void warm_up__end(struct warm_up *warm_up)
{
	if (!warm_up->begun)
		return;
	pthread_join(warm_up->thread, NULL);
	closep(&warm_up->fd);
	warm_up->begun = false;
}
