/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_SEARCH_H
#define PERF_BPF_PROBE_SITE_SEARCH_H

/* From a probe point to the sites in a binary's code that it stands for. */

#include "probe/site/binary-site.h"

/* Items of a list, or a point that is none. */
DEFINE_ARRAY(point_items, const struct point_spec *);

/*
 * Finds at least one site for ITEMS, which are of the query's point, or fails with a hint on what
 * is there instead. A site that several items share is found once.
 */
struct error *site_search__run(struct binary *binary, const struct binary_query *query,
			       const struct point_items *items, struct binary_sites *sites);

/*
 * Whether BINARY has the function or the source file of the query's point, which is no list. It
 * prints nothing. An external function that is only inlined may be a header's wrapper for that of a
 * library, and counts only WITH_WRAPPERS.
 */
bool site_search__has(struct binary *binary, const struct binary_query *query, bool with_wrappers);

#endif
