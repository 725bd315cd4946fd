/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_WAYS_IN_H
#define PERF_BPF_PROBE_SITE_WAYS_IN_H

/* Whether a stretch of user code can be reached in any way but through its first instruction. */

#include "arch/jumps.h"
#include "probe/binary/binary.h"

/*
 * Marks at least those addresses from FIRST to LAST that the file exports, calls, points to or
 * reaches by a long jump. The marks may end before LAST. The caller frees their bits.
 */
void ways_in__mark_used(const struct binary *binary, u64 first, u64 last, struct addr_marks *marks);
/* The same, but only for those of which it holds or makes a pointer. */
void ways_in__mark_taken(const struct binary *binary, u64 first, u64 last,
			 struct addr_marks *marks);

/* The executable segment that holds ADDR; empty if there is none. */
struct code_span ways_in__segment(const struct binary *binary, u64 addr);

/* The addresses after ENTRY, up to and including LAST. */
struct stretch {
	u64 entry, last;
	u64 function;    /* the start of the function that holds them; 0 if that is ENTRY */
	bool is_entered; /* or that cannot be ruled out */
};

/* Sets `is_entered` in each of STRETCHES, which are in order. */
void ways_in__find(const struct binary *binary, struct stretch *stretches, size_t nr);

#endif
