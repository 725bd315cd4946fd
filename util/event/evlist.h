/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_EVLIST_H
#define PERF_BPF_EVENT_EVLIST_H

/* The events of a run, opened on its target, and the rings that they write to. */

#include <poll.h>

#include "event/hotplug.h"
#include "event/lookup.h"
#include "event/ring.h"
#include "event/target.h"

struct evlist_id {
	u64 id;
	struct evsel *evsel;
	size_t evsel_index;
};

static inline int evlist_id__compare(const void *a, const void *b)
{
	return compare(((const struct evlist_id *)a)->id, ((const struct evlist_id *)b)->id);
}

/* Which descriptor the last sample of one event in one ring came from. */
struct evlist_origin {
	u32 tid;
	u64 id;
};

struct evlist {
	struct evsel_list evsels; /* owned; fill it before opening */
	size_t ring_size;         /* bytes, a power of two; 0 for the default */
	size_t max_ring_size;     /* where that default starts to look for room; or 0 */
	/* With a command as the target, the kernel enables these at its exec. */
	bool enable_on_exec;
	/* If set, called for each thread before events are opened on it. */
	struct error *(*new_thread)(pid_t tid, void *arg);
	/* If set, called when a CPU has come online and its events have new descriptors. */
	struct error *(*new_cpu)(void *arg);
	void *new_thread_arg, *new_cpu_arg;
	/* The tracking event gets rings of its own, as large as the others if there is room. */
	bool has_tracking_rings;

	const struct target *target;
	struct cpu_list cpus; /* those that the target's events were first opened on */
	struct hotplug hotplug;
	ARRAY(struct ring) rings;
	size_t default_ring_size, tracking_ring_size; /* what there was room for */
	ARRAY(struct evlist_id) ids;
	struct evlist_origin *origins;
};

/*
 * Adds the event that reports mappings, names, forks and exits, as a part of FIRST. It is enabled
 * from evlist__start_tracking(), or the command's exec, to the end. If the other events only
 * count in running tasks, it is EVSEL_UNOPENED, and the list has no rings.
 */
struct evsel *evlist__add_tracking(struct evlist *evlist, struct evsel *first,
				   const struct target *target);

/* Opens everything, disabled. A command must have been forked. TARGET is borrowed. */
struct error *evlist__open(struct evlist *evlist, const struct target *target);
/* Enables the tracking event alone, unless the command's exec will. Defers a failure. */
void evlist__start_tracking(struct evlist *evlist);
/* Leaves alone what the command's exec is yet to enable, if BEFORE_EXEC. Defers a failure. */
void evlist__set_enabled(struct evlist *evlist, bool enabled, bool before_exec);
/*
 * At the end: warns of the CPUs that have run without their events, unless a drain has, and of the
 * events that have had to wait for a counter.
 */
void evlist__check_coverage(struct evlist *evlist);
/* Closes descriptors and rings, but keeps the events. */
void evlist__close(struct evlist *evlist);
void evlist__release(struct evlist *evlist);

/* EVSEL is the event that wrote RECORD. */
typedef void evlist_record_fn(const struct perf_event_header *record, struct evsel *evsel,
			      const struct ring *ring, void *arg);

/* Drains the rings of one role. For any but RING_TRACKING, a CPU that is new gets its events. */
void evlist__drain(struct evlist *evlist, enum ring_role role, evlist_record_fn *fn, void *arg);

DEFINE_ARRAY(pollfd_list, struct pollfd);

/* Appends a descriptor for each ring, which is readable when the ring fills up. */
void evlist__watch(const struct evlist *evlist, struct pollfd_list *fds);

#endif
