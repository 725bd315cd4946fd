/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DWARF_ARGUMENT_H
#define PERF_BPF_PROBE_DWARF_ARGUMENT_H

/* Tells what a function was given from what it has made of that. */

#include "probe/dwarf-location.h"

/*
 * PLACE is that of VARIABLE. If this is a parameter at the start of a call, and the place may be
 * that of a later value, it is corrected or given up.
 */
void place__undo_early_change(struct place *place, Dwarf_Die *variable);

#endif
