/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_TRACKER_H
#define PERF_BPF_RUN_TRACKER_H

/* A list of events that takes no samples to user space, and only feeds the machine. */

#include "event/evlist.h"
#include "event/setid-exec.h"
#include "machine/machine.h"

/* A zeroed one can be released. It must not move once it is set up. */
struct tracker {
	struct evlist evlist;
	struct evsel *tracking;
	struct machine *machine;
	struct escapes *escapes; /* is given the tracking event's records too; or NULL */
	u64 nr_throttled;
};

/*
 * Adds the tracking event, after the one that the caller may have put in the list. Opens nothing.
 */
void tracker__init(struct tracker *tracker, struct machine *machine, const struct target *target);
void tracker__release(struct tracker *tracker);

#endif
