/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_RESOLVER_H
#define PERF_BPF_PROBE_RESOLVER_H

/* The inside of a resolver, which probe/probe-event.c shares with the listings. */

#include "probe/site/place.h"
#include "probe/site/uretprobe-risk.h"

struct probe_resolver {
	struct binary_set binaries;
	struct target_program target;
};

/*
 * Opens the request's binary and finds the query's places there. A function that the kernel itself
 * lacks is looked for in the loaded modules.
 */
struct error *probe_resolver__find_places(struct probe_resolver *resolver,
					  const struct probe_request *request,
					  const struct place_query *query, struct binary **binary,
					  struct places *places);

#endif
