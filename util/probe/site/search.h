/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_SEARCH_H
#define PERF_BPF_PROBE_SITE_SEARCH_H

/* From a probe point to the places in a binary's code that it stands for. */

#include "probe/binary/binary-set.h"
#include "probe/site/place.h"

/*
 * Finds at least one place in *BINARY, or fails with a hint on what is there instead. *BINARY
 * becomes a loaded module if the function is there and not in the kernel itself.
 */
struct error *places__search(struct binary_set *set, const struct place_query *query,
			     struct binary **binary, struct places *places);

#endif
