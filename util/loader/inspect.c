// SPDX-License-Identifier: GPL-2.0-only
#include "loader/inspect.h"

#include "loader/output/output.h"

const struct probe_event *bpf_loader__probe_of(const struct bpf_loader *loader,
					       const struct evsel *evsel, bool *has_mask)
{
	array__for_each(hook, &loader->hooks) {
		if ((*hook)->out.stored == evsel) {
			*has_mask = hook__has_failure_mask(*hook);
			return hook__fields(*hook);
		}
	}
	return NULL;
}

/* Leaves out constants, and statics within functions, whose names have a dot. */
static void list_variables(const struct bpf_map *map, struct typed_map whole,
			   struct typed_maps *maps)
{
	const struct btf_type *section = whole.btf && whole.value_type_id ?
						 btf__type_by_id(whole.btf, whole.value_type_id) :
						 NULL;

	if (!section || !btf_is_datasec(section) || (bpf_map__map_flags(map) & BPF_F_RDONLY_PROG))
		return;
	for (u16 i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *info = btf_var_secinfos(section) + i;
		const struct btf_type *var = btf__type_by_id(whole.btf, info->type);
		struct typed_map variable = whole;

		if (!var || !btf_is_var(var) || (u64)info->offset + info->size > whole.value_size)
			continue;
		variable.name = btf__name_by_offset(whole.btf, var->name_off) ?: "";
		variable.value_type_id = var->type;
		variable.is_variable = true;
		variable.offset = info->offset;
		variable.size = info->size;
		if (text__is_identifier(variable.name))
			array__add(maps, variable);
	}
}

static void list_maps(const struct object *object, struct typed_maps *maps)
{
	const struct bpf_map *map;

	array__for_each(legacy, &object->image.maps)
		array__add(maps, (struct typed_map){ .name = legacy->name,
						     .file = object->spec->name,
						     .fd = legacy->fd,
						     .type = legacy->type,
						     .key_size = legacy->key_size,
						     .value_size = legacy->value_size });
	bpf_object__for_each_map(map, object->bpf) {
		struct typed_map typed = {
			.name = bpf_map__name(map),
			.file = object->spec->name,
			.fd = bpf_map__fd(map),
			.type = bpf_map__type(map),
			.key_size = bpf_map__key_size(map),
			.value_size = bpf_map__value_size(map),
			.btf = bpf_object__btf(object->bpf),
			.key_type_id = bpf_map__btf_key_type_id(map),
			.value_type_id = bpf_map__btf_value_type_id(map),
		};

		if (bpf_map__is_internal(map))
			list_variables(map, typed, maps);
		else
			array__add(maps, typed);
	}
}

void bpf_loader__list_maps(const struct bpf_loader *loader, struct typed_maps *maps)
{
	array__for_each(object, &loader->objects)
		list_maps(*object, maps);
}

bool bpf_loader__has_struct(const struct bpf_loader *loader, const char *name)
{
	array__for_each(object, &loader->objects) {
		const struct btf *btf = bpf_object__btf((*object)->bpf);

		if (btf && btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT) > 0)
			return true;
	}
	return false;
}

bool bpf_loader__output_type(const struct bpf_loader *loader, const struct evsel *evsel,
			     const struct btf **btf, u32 *type_id)
{
	size_t nr_writers = 0;

	*type_id = 0;
	array__for_each(object, &loader->objects) {
		__autoarray struct map_infos maps = { 0 };

		object__list_maps(*object, &maps);
		array__for_each(map, &maps) {
			if (!outputs__feeds(loader->outputs, map->fd, evsel))
				continue;
			nr_writers++;
			/* A later one, from a term, replaces an earlier. */
			array__for_each(declared, &(*object)->record_types) {
				if (!streq(declared->map, map->name))
					continue;
				*btf = declared->btf ?: bpf_object__btf((*object)->bpf);
				*type_id = declared->type_id;
			}
		}
	}
	return nr_writers == 1 && *type_id;
}

bool bpf_loader__tells_time(const struct bpf_loader *loader)
{
	return loader->fetch_support.tells_time;
}
