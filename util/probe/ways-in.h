/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_WAYS_IN_H
#define PERF_BPF_PROBE_WAYS_IN_H

/* Whether a stretch of user code can be reached in any way but through its first instruction. */

#include "probe/binary.h"

/* The addresses after ENTRY, up to and including LAST. */
struct stretch {
	u64 entry, last;
	u64 function;    /* the start of the function that holds them; 0 if that is ENTRY */
	bool is_entered; /* or that cannot be ruled out */
};

/* Sets `is_entered` in each of STRETCHES, which are in order. */
void binary__find_ways_in(const struct binary *binary, struct stretch *stretches, size_t nr);

#endif
