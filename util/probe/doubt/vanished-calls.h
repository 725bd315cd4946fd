/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_VANISHED_CALLS_H
#define PERF_BPF_PROBE_DOUBT_VANISHED_CALLS_H

/* Whether other inlined calls of a function may have left nothing that could be probed. */

#include "probe/code/region.h"

/* Judges by the region of one instance. Returns the reason, or NULL. */
const char *vanished_calls__doubt(const struct region *region);

#endif
