/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_UNROLLED_LOOPS_H
#define PERF_BPF_PROBE_DOUBT_UNROLLED_LOOPS_H

/* Finds loops that were unrolled whole, by what is left of their counters. */

#include "probe/code/body.h"

/*
 * Whether MEMBERS, the instructions of SCOPE's line or call, are several iterations of such a loop.
 */
bool unrolled_loops__has_iterations(struct body *body, const struct site_scope *scope,
				    const bool *members);
/*
 * A loop can also vanish into a call, or into a run of vector stores that are all of one source
 * position. Returns a doubt if the code of MEMBERS that starts at instruction AT looks so, or else
 * NULL.
 */
const char *unrolled_loops__doubt_lost(struct body *body, const bool *members, u32 at);

/* Whether ADDR seems to be in a vectorised loop. TWIN is as for doubt__of_vector_loop(). */
bool unrolled_loops__is_vectorized(struct debuginfo *info, u64 addr, u64 twin);

#endif
