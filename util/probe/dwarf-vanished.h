/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DWARF_VANISHED_H
#define PERF_BPF_PROBE_DWARF_VANISHED_H

/* Whether other inlined calls of a function may have left nothing that could be probed. */

#include "probe/dwarf-region.h"

/* Judges by the region of one instance. Returns the reason, or NULL. */
const char *region__doubt_of_vanished_calls(const struct region *region);

#endif
