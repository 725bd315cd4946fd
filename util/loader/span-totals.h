/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SPAN_TOTALS_H
#define PERF_BPF_LOADER_SPAN_TOTALS_H

/* Accounts for the starts and ends of a span. */

#include "loader/model/span.h"
#include "loader/shared/hit-totals.h"
#include "loader/shared/state.h"

/* Adds one side, given what it would have as an event of its own, and its counters. */
void hit_totals__add_side(struct hit_totals *totals, const struct hit_totals *side,
			  const struct counters *counters, bool is_end);
/* After the last side: finds what is left over, and says what did not pair. */
void hit_totals__close_spans(struct hit_totals *totals, const struct span *span);

#endif
