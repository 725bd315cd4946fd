/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_HIT_TOTALS_H
#define PERF_BPF_LOADER_SHARED_HIT_TOTALS_H

/*
 * What became of one event's hits. hits = kept + filtered + skipped + lost should hold. That is
 * a real check, because each number is counted in a different place:
 *
 *   hits       by the prologue, before the program runs
 *   filtered   by the epilogue, when the program returns 0
 *   skipped    by the epilogue, for all but one hit of each period of --one-in
 *   kept       by the output as it stores samples, or in the rows of a table
 *   lost       the hits that the epilogue passed, less those kept; or those that a full table
 *              had no row for
 *
 * The exception is a hit that something after the program can drop, such as a tracefs filter or a
 * program reached by a tail call. Nothing counts those, so there `filtered` is what is left over.
 */

#include "base/compiler.h"

/* How often the target hit one set of sites, and what the cost of such a hit depends on. */
struct traps {
	u64 count;
	bool is_user, reads_user;
	bool some_stepped, all_stepped;
};

/*
 * The hits of a span are those that ended one. Beside them,
 * starts = hits + unended + reused_keys + unstored + unread_starts.
 */
struct span_totals {
	u64 starts, filtered_starts; /* the latter are not among the former */
	u64 unended, startless;
	u64 reused_keys, unstored;
	u64 unread_starts, unread_ends; /* their keys could not be read */
};

struct hit_totals {
	u64 sites;
	u64 hits, kept, filtered, skipped, lost;
	/* Set by the caller: the lost samples that reached it, but not its output. */
	u64 unwritten;
	u64 failed_reads; /* hits at which an argument could not be read */
	u64 missed;       /* not among the hits: the kernel never showed them to the program */

	bool has_calls, has_spans;
	struct span_totals spans;
	u64 unmatched; /* ends without a start, and starts without an end, of spans or calls */
	bool in_table; /* hits were kept by counting them in the kernel, not as samples */

	/* For the estimate of cost. A uretprobe traps at the entry, so it has no `entry_traps`. */
	struct traps traps, entry_traps;
	bool is_retprobe;
};

#endif
