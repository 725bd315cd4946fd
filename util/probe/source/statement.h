/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_STATEMENT_H
#define PERF_BPF_PROBE_SOURCE_STATEMENT_H

/* Where a line of the source starts to run. */

#include "base/near.h"
#include "probe/code/body.h"

DEFINE_ARRAY(unit_numbers, u32);

struct statement_search {
	const char *file;                 /* as a query has it */
	const struct unit_numbers *units; /* or NULL for all */
	const char *function; /* if set, only lines of the function with this identity */
	u32 first_line, last_line;

	/* Results. Either of the first two may be NULL. */
	struct site_candidates *candidates;
	struct line_numbers *lines; /* that have code: ascending, and each once */
	struct strlist paths;       /* the files that match */
	u32 last_with_code;
};

void statement_search__run(struct statement_search *search, struct debuginfo *info);
void statement_search__release(struct statement_search *search);
/* Offers the names of all source files. */
void statements__offer_files(struct debuginfo *info, struct near_names *near);

#endif
