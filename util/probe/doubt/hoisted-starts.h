/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_HOISTED_STARTS_H
#define PERF_BPF_PROBE_DOUBT_HOISTED_STARTS_H

/* Recognises the start of an inlined instance that is before the branch which decides on the call.
 */

#include "probe/code/body.h"

/* RANGES are the instance's, and gcc has marked its start at ADDR. Returns a doubt or NULL. */
const char *hoisted_starts__doubt(struct body *body, const struct addr_ranges *ranges, u64 addr);

#endif
