/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_PLACE_RETURN_H
#define PERF_BPF_PROBE_SITE_PLACE_RETURN_H

/* The choice between the kernel's return probe and probes on return instructions. */

#include "probe/site/place.h"

/*
 * Given the entries of user functions, moves to their return instructions where that is safer.
 * ENTRIES gets those entries that must be probed too. Fails only if no function is left.
 */
struct error *places__choose_returns(struct binary *binary, const struct place_query *query,
				     struct places *places, struct places *entries);

#endif
