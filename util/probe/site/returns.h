/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_RETURNS_H
#define PERF_BPF_PROBE_SITE_RETURNS_H

/* The choice between the kernel's return probe and probes on return instructions. */

#include "probe/site/binary-site.h"

/*
 * Given the entries of user functions, moves to their return instructions where that is safer.
 * ENTRIES gets those entries that must be probed too. Fails only if no function is left.
 */
struct error *returns__choose(struct binary *binary, const struct binary_query *query,
			      struct binary_sites *sites, struct binary_sites *entries);

#endif
