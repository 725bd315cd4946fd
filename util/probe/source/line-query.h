/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_LINE_QUERY_H
#define PERF_BPF_PROBE_SOURCE_LINE_QUERY_H

/* Queries that speak of lines: FUNC:LINE, FILE:LINE and lazy patterns. */

#include "dwarf/match.h"
#include "probe/code/body.h"
#include "probe/source/site-query.h"

/* INSTANCES are those of the query's function, or NULL if it names only a file. */
struct error *line_query__find(struct debuginfo *info, const struct site_query *query,
			       const struct instances *instances,
			       struct site_candidates *candidates);

/* Whether a line table names a source file whose path ends with FILE. */
bool line_query__has_file(struct debuginfo *info, const char *file);

/* The source of one function, or of a whole file: for -L. */
struct source_listing {
	char *function; /* NULL for a file */
	char *path;     /* as recorded, joined to the compilation directory */
	u32 first_line, last_line;
	ARRAY(u32) lines; /* those that can be probed, ascending */
};

struct source_listings {
	ARRAY(struct source_listing) list;
};

void source_listings__release(struct source_listings *listings);
/* Uses the query's `function`, `entries` and `file`. Succeeds with none if nothing matches. */
struct error *source_listings__find(struct debuginfo *info, const struct site_query *query,
				    struct source_listings *listings);

#endif
