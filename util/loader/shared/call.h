/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_CALL_H
#define PERF_BPF_LOADER_SHARED_CALL_H

/*
 * What a return probe knows of its call. A program of ours on the function's entry stores the time
 * and the entry arguments under the thread, its stack pointer and, since a tail call keeps that,
 * the function. Calls that never return, after a longjmp or an exit, are the first to be evicted.
 *
 * Return instructions are probed where coroutines may run. One of those can resume on another
 * thread, or share its stack with others by having it copied. So there the key has the process in
 * place of the thread, and the caller's context: the return address and the registers that a call
 * preserves.
 */

#include "bpf_skel/call-key.h"
#include "probe/model/probe-event.h"

#define CALL_MAX_UNDER_WAY 8192
/* More than a filter looks at, so that it notices a string that was cut. */
#define CALL_STRING_SIZE 1032

/* The map's value. The characters of the strings come after the values. */
struct saved_call {
	u64 time; /* of the entry; the return's prologue turns it into the duration */
	u64 failed;
	u64 values[];
};

/* For a bundle: how far each site is from its function's entry, by its address's low bits. */
struct call_starts {
	s32 distances[4096];
};

/* Where the characters of argument ARG are in a struct saved_call. */
static inline u32 probe_event__saved_string_offset(const struct probe_event *entry, size_t arg)
{
	u32 offset = sizeof(struct saved_call) + entry->args.nr * sizeof(u64);

	for (size_t i = 0; i < arg; i++)
		offset += value_type__is_string(entry->args.v[i].type) ? CALL_STRING_SIZE : 0;
	return offset;
}

static inline u32 probe_event__saved_size(const struct probe_event *entry)
{
	return probe_event__saved_string_offset(entry, entry->args.nr);
}

#endif
