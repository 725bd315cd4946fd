// SPDX-License-Identifier: GPL-2.0-only
#include "loader/model/object.h"

#include "kernel/cpus.h"

void object__list_maps(const struct object *object, struct map_infos *maps)
{
	const struct bpf_map *map;

	array__for_each(legacy, &object->image.maps)
		array__add(maps, (struct map_info){ legacy->name, legacy->type, legacy->key_size,
						    legacy->value_size, legacy->max_entries,
						    legacy->fd });
	bpf_object__for_each_map(map, object->bpf) {
		u32 entries = bpf_map__max_entries(map);

		if (bpf_map__is_internal(map))
			continue;
		if (!entries && bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY)
			entries = cpus__nr_possible();
		array__add(maps,
			   (struct map_info){ bpf_map__name(map), bpf_map__type(map),
					      bpf_map__key_size(map), bpf_map__value_size(map),
					      entries, bpf_map__fd(map) });
	}
}
