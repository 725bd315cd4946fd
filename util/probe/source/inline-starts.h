/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_INLINE_STARTS_H
#define PERF_BPF_PROBE_SOURCE_INLINE_STARTS_H

/* Finds where a statement starts when the compiler has left no is_stmt row. */

#include "probe/code/body.h"

/* MEMBERS are the instructions that came from it. Appends its starts, as copies of MODEL. */
void inline_starts__add(struct body *body, const bool *members, const struct site_candidate *model,
			struct site_candidates *candidates);

#endif
