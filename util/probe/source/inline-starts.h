/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_INLINE_STARTS_H
#define PERF_BPF_PROBE_SOURCE_INLINE_STARTS_H

/* Finds where a statement starts when the compiler has left no marker. */

#include "probe/code/body.h"

/* MEMBERS are the instructions that came from it. Appends its starts, as copies of MODEL. */
void body__add_ways_in(struct body *body, const bool *members, const struct spot *model,
		       struct spots *spots);

#endif
