/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_RING_H
#define PERF_BPF_EVENT_RING_H

/* The buffer that the kernel fills with one CPU's records. */

#include <linux/perf_event.h>

#include "base/error.h"

/* Each CPU has a ring for each role that some event has. */
enum ring_role {
	RING_SAMPLES,
	RING_OVERWRITE, /* a flight recorder: the kernel writes backwards over the oldest records */
	RING_TRACKING,  /* for the tracking event alone, so that it can be read at any moment */
};

struct ring {
	int fd; /* readable when it is time to drain */
	int cpu;
	enum ring_role role;
	struct perf_event_mmap_page *page;
	size_t size;      /* bytes of data, a power of two */
	u64 drained_head; /* overwrite: where the last drain began */
};

/* RECORD is whole and aligned, and valid only during the call. */
typedef void ring_record_fn(const struct perf_event_header *record, const struct ring *ring,
			    void *arg);

/* The ring takes the clock of LIKE; only events that share it can use the ring. */
struct error *ring__open(struct ring *ring, enum ring_role role, int cpu, size_t size,
			 const struct perf_event_attr *like);
void ring__close(struct ring *ring);
/* Hands over, oldest first, the records that came since the last drain. */
void ring__drain(struct ring *ring, ring_record_fn *fn, void *arg);

#endif
