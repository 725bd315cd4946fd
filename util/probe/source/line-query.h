/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_LINE_QUERY_H
#define PERF_BPF_PROBE_SOURCE_LINE_QUERY_H

/* Queries that speak of lines: FUNC:LINE, FILE:LINE and lazy patterns. */

#include "dwarf/match.h"
#include "probe/code/body.h"

/* COPIES are those of the query's function, or NULL if it names only a file. */
struct error *source__find_spots(struct debuginfo *info, const struct site_query *query,
				 const struct copies *copies, struct spots *spots);

#endif
