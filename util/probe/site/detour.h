/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_DETOUR_H
#define PERF_BPF_PROBE_SITE_DETOUR_H

/*
 * The kernel takes many AVX instructions for others, and will not put a uprobe on them. One of
 * those starts memset. If it changes only vector registers, the next instruction sees the same
 * general registers and memory, so it can take the probe, provided that nothing else leads there.
 */

#include "probe/site/place.h"

/* Sets `detour` in those places of a user file that need one and can have one. */
void places__find_detours(const struct binary *binary, struct places *places);
/* Decodes the instruction that is to get the place's breakpoint. */
bool place__decode(const struct binary *binary, const struct place *place, struct insn *insn);
/* Moves the sites of EVENT, which were made from PLACES and have their fetches. */
void places__take_detours(const struct binary *binary, const struct places *places,
			  struct probe_event *event);

#endif
