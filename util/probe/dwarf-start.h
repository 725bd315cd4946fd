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

#endif
