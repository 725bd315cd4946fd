/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_SPAN_STORE_H
#define PERF_BPF_LOADER_SHARED_SPAN_STORE_H

/*
 * The spans that are under way. A start stores the time and some values in a hash map, and the end
 * finds them by the same key. A return probe's call is such a span, and only its key differs.
 *
 * A call is known by its thread, its stack pointer and, since a tail call keeps that, its function.
 * Return instructions are probed where coroutines may run. One of those can resume on another
 * thread, or share its stack with others by having it copied. So there the key has the process in
 * place of the thread, and the caller's context: the return address and the registers that a call
 * preserves. Go moves its stacks, so its calls are known by the goroutine and the depth in its
 * stack. Calls that never return, after a longjmp or an exit, are the first to be evicted.
 *
 * For the key of any other span, see probe/model/span-key.h. Those are never evicted.
 *
 * Adding and deleting cost several times as much as a lookup, and most keys come again. So the
 * first records are resident: an end only marks them as closed, and the next start fills them in
 * where they are.
 */

#include "base/error.h"
#include "bpf_skel/span-record.h"
#include "probe/model/probe-event.h"

#define CALL_MAX_UNDER_WAY 8192
/* A preallocated map takes time to make, so one of large records has fewer. */
#define SPAN_MAX_OPEN 65536
#define SPAN_MAX_OPEN_IF_LARGE 16384
#define SPAN_LARGE_RECORD 512
/* These are in addition. */
#define SPAN_MAX_RESIDENT 1024
/* More than a filter looks at, so that it notices a string that was cut. */
#define SPAN_STRING_SIZE 1032U

struct span_store {
	enum span_kind kind;
	const struct probe_event *values; /* borrowed: its arguments are what a start keeps */
	u32 key_size, max_open;
	int fd;
	/* A record to add as a new one, and after it the number of those that are resident. */
	int blank_fd;
};

#define SPAN_STORE_INIT                  \
	{                                \
		.fd = -1, .blank_fd = -1 \
	}

/* For a bundle: how far each site is from its function's entry, by its address's low bits. */
struct call_starts {
	s32 distances[4096];
};

struct error *span_store__create(struct span_store *store, enum span_kind kind,
				 const struct probe_event *values, u32 key_size);
void span_store__release(struct span_store *store);
/* Forgets every span. No start or end may be running. */
void span_store__clear(const struct span_store *store);

/* Offsets in a record. The word of a counted string is its length, or ~N for N bytes that were cut.
 */
u32 span_store__word_offset(const struct span_store *store, size_t value);
u32 span_store__string_offset(const struct span_store *store, size_t value);
/* 0 unless the value is a string. A struct is kept whole. */
u32 probe_arg__room_in_span(const struct probe_arg *arg);
u32 span_store__string_size(const struct span_store *store, size_t value);
u32 span_store__record_size(const struct span_store *store);

/* RECORD is a copy, which lasts for the call. */
typedef void open_span_fn(const struct span_store *store, const struct span_record *record,
			  void *arg);

/* Calls FN for each span that is open, in no order. */
struct error *span_store__read(const struct span_store *store, open_span_fn *fn, void *arg);

#endif
