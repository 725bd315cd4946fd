/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_RING_H
#define PERF_BPF_EVENT_RING_H

/* The buffer that the kernel fills with one CPU's records. */

#include <linux/perf_event.h>

#include "base/error.h"

struct ring {
	int fd; /* readable when it is time to drain */
	int cpu;
	bool overwrite; /* a flight recorder: the kernel writes backwards over the oldest records */
	struct perf_event_mmap_page *page;
	size_t size;      /* bytes of data, a power of two */
	u64 drained_head; /* overwrite: where the last drain began */
};

/* RECORD is whole and aligned, and valid only during the call. */
typedef void ring_record_fn(const struct perf_event_header *record, const struct ring *ring,
			    void *arg);

/* The ring takes the clock and direction of LIKE; only events that share them can use it. */
struct error *ring__open(struct ring *ring, int cpu, size_t size,
			 const struct perf_event_attr *like);
void ring__close(struct ring *ring);
/* Hands over, oldest first, the records that came since the last drain. */
void ring__drain(struct ring *ring, ring_record_fn *fn, void *arg);

#endif
