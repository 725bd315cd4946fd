/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_REGION_CUT_H
#define PERF_BPF_PROBE_SOURCE_REGION_CUT_H

/* Places the probes of an inlined instance so that every way into it passes exactly one. */

#include "probe/code/region.h"

/* Appends the candidates, as copies of MODEL. STMTS are those that REGION was made with. */
void region_cut__add_starts(struct region *region, const struct line_rows *stmts,
			    const struct site_candidate *model, struct site_candidates *candidates);

#endif
