// SPDX-License-Identifier: GPL-2.0-only
#include "loader/record-types.h"

#include <bpf/btf.h>

static bool is_output(const struct bpf_map *map)
{
	return bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ||
	       bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

static const struct btf_type *resolve(const struct btf *btf, u32 id)
{
	int plain = id ? btf__resolve_type(btf, id) : -1;

	return plain > 0 ? btf__type_by_id(btf, plain) : NULL;
}

static bool is_struct(const struct btf *btf, u32 id)
{
	const struct btf_type *type = resolve(btf, id);

	return type && btf_is_struct(type);
}

/* Many programs put their record's type in BTF with a global pointer that nothing uses. */
static u32 only_pointed_struct(const struct btf *btf)
{
	u32 found = 0;

	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *var = btf__type_by_id(btf, id);
		const struct btf_type *type = btf_is_var(var) ? resolve(btf, var->type) : NULL;

		if (!type || !btf_is_ptr(type) || !is_struct(btf, type->type))
			continue;
		if (found)
			return 0;
		found = type->type;
	}
	return found;
}

void object__take_record_types(struct object *object)
{
	const struct btf *btf = bpf_object__btf(object->bpf);
	const char *last_name = NULL;
	size_t nr_outputs = 0;
	struct bpf_map *map;

	bpf_object__for_each_map(map, object->bpf) {
		u32 type_id = bpf_map__btf_value_type_id(map);

		if (!btf || !is_output(map))
			continue;
		nr_outputs++;
		last_name = bpf_map__name(map);
		if (!is_struct(btf, type_id))
			continue;
		array__add(&object->record_types, (struct record_type){ last_name, type_id });
		bpf_map__set_value_size(
			map, bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ? 0 : sizeof(int));
	}
	if (nr_outputs == 1 && !object->record_types.nr)
		array__add(&object->record_types,
			   (struct record_type){ last_name, only_pointed_struct(btf) });
}
