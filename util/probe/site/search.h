/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_SEARCH_H
#define PERF_BPF_PROBE_SITE_SEARCH_H

/* From a probe point to the sites in a binary's code that it stands for. */

#include "probe/binary/binary-set.h"
#include "probe/site/binary-site.h"

/*
 * Finds at least one site in *BINARY, or fails with a hint on what is there instead. *BINARY
 * becomes a loaded module if the function is there and not in the kernel itself.
 */
struct error *site_search__run(struct binary_set *set, const struct binary_query *query,
			       struct binary **binary, struct binary_sites *sites);

#endif
