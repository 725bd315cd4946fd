/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_DOUBT_H
#define PERF_BPF_PROBE_DOUBT_DOUBT_H

/*
 * Heuristics that only warn. Each looks for signs that the optimiser has made a count or a value
 * differ from what the source says, and returns a static text that says why, or NULL. None of them
 * moves or drops a probe, so a port may leave any of them out.
 *
 * The rest of the probe layer includes this header alone of the directory.
 */

#include "probe/code/region.h"
#include "probe/fetch/fetch.h"

/* For the first probe of an inlined instance, at SCOPE. RANGES are those of the instance. */
const char *doubt__of_inlined_call(const struct region *region, const struct addr_ranges *ranges,
				   const struct site_scope *scope, bool has_stmts);
/* For one of its starts that gcc has marked, at ADDR. */
const char *doubt__of_marked_start(struct body *body, const struct addr_ranges *ranges, u64 addr);

/* For a function that may call itself by a loop. Selects INSTANCE's function in BODY. */
const char *doubt__of_recursion(struct body *body, struct instance *instance);

/* For all the probes of LINE, which is a row of INSTANCE in the file PATH. */
const char *doubt__of_line(struct body *body, const struct body_instance *instance,
			   const char *path, const struct line_row *line);

/* For MEMBERS, the instructions of SCOPE's line or call, which may be several iterations. */
const char *doubt__of_unrolled_loop(struct body *body, const struct site_scope *scope,
				    const bool *members);

/* For the code of MEMBERS that starts at instruction AT, which may be a whole loop. */
const char *doubt__of_lost_loop(struct body *body, const bool *members, u32 at);

/* For a probe at ADDR. TWIN is the address of the previous probe in the same instance, or 0. */
const char *doubt__of_vector_loop(struct body *body, u64 addr, u64 twin);

/* For FETCH, of a variable at SITE, which may read what was never stored. */
const char *doubt__of_value(struct debuginfo *info, const struct source_site *site,
			    const struct fetch *fetch);

/* Tells the user why the count of FUNCTION may be wrong at the site that has LABEL. */
void doubt__warn(const char *function, const char *label, const char *why);

#endif
