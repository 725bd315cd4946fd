// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/map-access.h"

#include <errno.h>
#include <sched.h>

/* These take some 100 us together. */
#define CALLS_PER_TURN 64

void map_access__prepare(struct map_access *access)
{
	if (access->nr_calls++ % CALLS_PER_TURN)
		return;
	map_access__end(access);
	access->nr_calls = 1;
	access->policy = sched_getscheduler(0);
	if (access->policy == SCHED_OTHER || access->policy == SCHED_BATCH ||
	    access->policy == SCHED_IDLE)
		access->is_raised = !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
}

void map_access__end(struct map_access *access)
{
	int saved_errno = errno;

	if (access->is_raised)
		sched_setscheduler(0, access->policy, &(struct sched_param){ 0 });
	*access = (struct map_access){ 0 };
	errno = saved_errno;
}
