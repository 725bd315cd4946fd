/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MAP_TERM_H
#define PERF_BPF_LOADER_MAP_TERM_H

/* The term "map:NAME.value[INDICES]=N" or "map:NAME.event[INDICES]=EVENT". Text only. */

#include "event/spec.h"

struct index_range {
	u64 first, last;
};

struct map_term {
	char *map;
	bool is_event;
	ARRAY(struct index_range) ranges; /* none means every slot */
	u64 value;
	const char *event; /* borrowed */
};

/* TERM's key starts with "map:". PARSED must be zeroed, and released whatever the result. */
struct error *map_term__parse(struct map_term *parsed, const struct event_term *term);
bool map_term__covers(const struct map_term *term, u64 index);
void map_term__release(struct map_term *term);

#endif
