/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_TARGET_SEARCH_H
#define PERF_BPF_PROBE_SITE_TARGET_SEARCH_H

/* Which of the target's programs and libraries has a function, a source file or a marker. */

#include "probe/binary/binary-set.h"
#include "probe/site/binary-site.h"

/* The query's point is no list. NULL if none has it. It prints nothing. */
const struct target_file *target_search__find(struct binary_set *set,
					      const struct binary_query *query);
/* The error for that case, in a target with files. KERNEL was searched too, unless it is NULL. */
struct error *target_search__explain(struct binary_set *set, const struct point_spec *point,
				     struct binary *kernel);
/* A quick look for a global function with exactly this symbol; or NULL. */
const struct target_file *target_search__find_global(struct binary_set *set, const char *symbol);

/*
 * Gives a notice if the target binds a function that has SITES in LIBRARY to another file's, as a
 * program that is linked with jemalloc does malloc. Also sets the file's `precedes_libc`.
 */
void target_search__check_binding(struct binary_set *set, struct binary *library,
				  const struct binary_sites *sites);

#endif
