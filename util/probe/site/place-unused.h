/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_PLACE_UNUSED_H
#define PERF_BPF_PROBE_SITE_PLACE_UNUSED_H

/* Small functions whose inlined calls may have left no trace. */

#include "probe/site/place.h"

/* Gives a doubt to each small function whose code is never used and that has no inlined copy. */
void places__doubt_unused(struct places *places, const struct binary *binary);

#endif
