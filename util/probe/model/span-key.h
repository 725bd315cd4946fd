/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_MODEL_SPAN_KEY_H
#define PERF_BPF_PROBE_MODEL_SPAN_KEY_H

/* What tells one span from another, and where a side of the span has those values. */

#include "probe/model/probe-event.h"

#define SPAN_MAX_KEYS 8
/* The room that the strings of a key share. Each needs two bytes more than it is long. */
#define SPAN_KEY_TEXT_SIZE 256U

/* Within what a key must be unique. */
enum span_domain {
	SPAN_IN_THREAD, /* there is no key besides */
	SPAN_IN_PROCESS,
	SPAN_IN_MACHINE,
};

struct span_key_part {
	bool is_text;
	bool has_length; /* it may hold NULs, so its length is compared too */
	bool is_untyped; /* no side says how many of its bits matter */
	u32 size;        /* of a number: the bytes that are compared; of a text: its room */
};

struct span_key {
	enum span_domain domain;
	size_t nr_parts;
	struct span_key_part parts[SPAN_MAX_KEYS];
};

/* Indexes into the arguments of one side's event. */
struct span_args {
	size_t key[SPAN_MAX_KEYS];
	int kept[PROBE_MAX_ARGS]; /* at a start: for each value that is kept; -1 if it lacks that */
};

static inline u32 span_key_part__size(const struct span_key_part *part)
{
	return round_up(part->size, 8U) + (part->has_length ? sizeof(u64) : 0);
}

/* Its words are the thread or the process, if any, and then each part with its length, if any. */
static inline u32 span_key__size(const struct span_key *key)
{
	u32 size = key->domain == SPAN_IN_MACHINE ? 0 : sizeof(u64);

	for (size_t i = 0; i < key->nr_parts; i++)
		size += span_key_part__size(&key->parts[i]);
	return size;
}

#endif
