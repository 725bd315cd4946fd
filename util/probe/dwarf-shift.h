/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DWARF_SHIFT_H
#define PERF_BPF_PROBE_DWARF_SHIFT_H

/* Moves a spot off an instruction that will not do, to those beside it that run as often. */

#include "probe/dwarf-body.h"

/*
 * Appends SPOT, or what stands for it. If LOOP is given, the spot's instruction is the head of a
 * loop made of those instructions, and only the ways into that are to count.
 */
void body__add_spot(struct body *body, const struct spot *spot, const bool *loop,
		    struct spots *spots);

#endif
