/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_INSTANCE_STARTS_H
#define PERF_BPF_PROBE_SOURCE_INSTANCE_STARTS_H

/* Where a call starts: the addresses that run once each time the source calls a function. */

#include "dwarf/match.h"
#include "probe/code/body.h"

/*
 * gcc may split a function into a head and a ".part" that the head calls, and inline either. Only
 * the head starts a call.
 */
bool instance_starts__is_split_part(struct debuginfo *info, struct instance *instance);
/* Whether INSTANCE, in such a part, is only the rest of an inlined call that one of ALL starts. */
bool instance_starts__began_before_split(struct debuginfo *info, struct instance *instance,
					 struct instances *all);
/* Selects INSTANCE's function in BODY, and appends the instance's starts. */
void instance_starts__add(struct body *body, struct instance *instance,
			  struct site_candidates *candidates);

#endif
