/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DWARF_START_H
#define PERF_BPF_PROBE_DWARF_START_H

/* Where a call starts: the places that run once each time the source calls a function. */

#include "probe/dwarf-body.h"

/*
 * gcc may split a function into a head and a ".part" that the head calls, and inline either. Only
 * the head starts a call.
 */
bool copy__is_split_part(struct debuginfo *info, struct copy *copy);
/* Selects COPY's function in BODY, and appends the copy's starts. */
void body__add_starts(struct body *body, struct copy *copy, struct spots *spots);
/*
 * For code without markers. Of the instructions in MEMBERS, which came from one call or statement,
 * appends those by which it is entered, as copies of MODEL.
 */
void body__add_ways_in(struct body *body, const bool *members, const struct spot *model,
		       struct spots *spots);

#endif
