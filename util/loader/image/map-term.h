/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_MAP_TERM_H
#define PERF_BPF_LOADER_IMAGE_MAP_TERM_H

/* A term "map:NAME.FIELD=VALUE", perhaps with indices after the field. Text only. */

#include "event/spec.h"

struct key_range {
	u64 first, last;
};

enum map_field {
	MAP_VALUE,
	MAP_EVENT,
	MAP_MAX_ENTRIES,
	MAP_VALUE_SIZE,
	MAP_RECORD,
};

struct map_term {
	char *map;
	enum map_field field;
	ARRAY(struct key_range) ranges; /* none means every slot */
	u64 value;
	const char *text; /* the value as it was written; borrowed */
};

/* TERM's key starts with "map:". PARSED must be zeroed, and released whatever the result. */
struct error *map_term__parse(struct map_term *parsed, const struct event_term *term);
bool map_term__covers(const struct map_term *term, u64 index);
void map_term__release(struct map_term *term);

#endif
