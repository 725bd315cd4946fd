/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_START_H
#define PERF_BPF_PROBE_SOURCE_START_H

/* Where a call starts: the places that run once each time the source calls a function. */

#include "dwarf/match.h"
#include "probe/code/body.h"

/*
 * gcc may split a function into a head and a ".part" that the head calls, and inline either. Only
 * the head starts a call.
 */
bool copy__is_split_part(struct debuginfo *info, struct copy *copy);
/* Whether COPY, in such a part, is only the rest of an inlined call that one of ALL starts. */
bool copy__began_before_split(struct debuginfo *info, struct copy *copy, struct copies *all);
/* Selects COPY's function in BODY, and appends the copy's starts. */
void body__add_starts(struct body *body, struct copy *copy, struct spots *spots);
/* A doubt if COPY looks as if the compiler has made a loop of a call of itself; else NULL. */
const char *body__doubt_of_recursion(struct body *body, struct copy *copy);

#endif
