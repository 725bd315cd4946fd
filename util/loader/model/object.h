/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_OBJECT_H
#define PERF_BPF_LOADER_MODEL_OBJECT_H

/* An object file, as libbpf has it. See loader/object/open.h for how it is opened and loaded. */

#include <bpf/libbpf.h>

#include "event/spec.h"
#include "loader/image/image.h"

struct program;
struct map_term;

struct record_type {
	const char *map;
	u32 type_id;     /* or 0 */
	struct btf *btf; /* owned; NULL if the type is in the object's own BTF */
};

struct object {
	const struct event_spec *spec;
	struct image image;
	struct bpf_object *bpf;
	ARRAY(struct program *) programs;

	bool scope_all;
	ARRAY(struct map_term) map_terms;
	ARRAY(struct record_type) record_types;
	u32 nr_usdt_specs;
};

/* Either kind of map. The descriptor is -1 until the object is loaded. */
struct map_info {
	const char *name;
	u32 type, key_size, value_size, max_entries;
	int fd;
};

DEFINE_ARRAY(map_infos, struct map_info);

void object__list_maps(const struct object *object, struct map_infos *maps);

/* Whether programs write records to it. */
static inline bool map_info__is_output(const struct map_info *map)
{
	return map->type == BPF_MAP_TYPE_RINGBUF || map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

#endif
