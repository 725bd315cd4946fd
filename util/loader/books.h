/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_BOOKS_H
#define PERF_BPF_LOADER_BOOKS_H

/* What became of one event's hits: hits = kept + filtered + lost. */

#include "base/compiler.h"

struct books {
	u64 sites;
	u64 hits, kept, filtered, lost;
	u64 failed_reads; /* hits at which an argument could not be read */
	u64 missed;       /* not among the hits: the kernel never showed them to the program */

	bool has_calls;
	u64 unmatched; /* returns without an entry, and entries without a return */
	bool in_table; /* hits were kept by counting them in the kernel, not as samples */
};

#endif
