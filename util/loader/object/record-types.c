// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/record-types.h"

#include "base/btf.h"
#include "base/near.h"
#include "probe/types/object-types.h"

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
		array__add(&object->record_types, (struct record_type){ last_name, type_id, NULL });
		bpf_map__set_value_size(
			map, bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ? 0 : sizeof(int));
	}
	if (nr_outputs == 1 && !object->record_types.nr)
		array__add(&object->record_types,
			   (struct record_type){ last_name, only_pointed_struct(btf), NULL });
}

/* 0 if there is none. A struct comes before a typedef of the same name. */
static u32 find_in_btf(const struct btf *btf, const char *name, struct near_names *near)
{
	u32 found = 0;

	for (u32 id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *known = btf__name_by_offset(btf, type->name_off) ?: "";

		if (!*known ||
		    !(btf_is_struct(type) || (btf_is_typedef(type) && is_struct(btf, id))))
			continue;
		near_names__offer(near, known);
		if (streq(known, name) && (!found || btf_is_struct(type)))
			found = id;
	}
	return found;
}

static struct error *find_in_dwarf(const struct object *object, const char *name,
				   struct near_names *near, struct record_type *record)
{
	__cleanup(btf__freep) struct btf *btf = btf__new_empty();
	const struct strbuf *bytes = &object->image.bytes;
	struct error *err;
	STRBUF(copy);

	if (!btf)
		return error__errno("cannot make BTF");
	strbuf__add(&copy, bytes->data, bytes->len);
	err = object_types__find_struct(copy.data, copy.len, name, near, btf, &record->type_id);
	if (err && err->code != ENODATA)
		return err;
	if (record->type_id) {
		record->btf = take_ptr(btf);
		return NULL;
	}
	if (!err)
		return near_names__hint(near,
					error__new(ENOENT, "the object has no struct '%s'", name));
	error__delete(err);
	err = error__new(ENOENT, "the object's BTF has no struct '%s', and it has no DWARF", name);
	return error__hint(
		near_names__hint(near, err),
		"BTF leaves out the types that only local variables have: compile with -g, and do not strip the object");
}

struct error *object__set_record_type(struct object *object, const struct map_info *map,
				      const char *text)
{
	const char *rest = text__after(text, "struct ") ?: text;
	const char *name = rest + strspn(rest, TEXT_BLANKS);
	struct record_type record = { .map = map->name };
	NEAR_NAMES(near, name);

	if (!map_info__is_output(map))
		return error__new(
			EINVAL,
			"map '%s' is of type %s, and this needs a ringbuf or perf_event_array",
			map->name, libbpf_bpf_map_type_str(map->type) ?: "unknown");
	record.type_id = find_in_btf(bpf_object__btf(object->bpf), name, &near);
	if (!record.type_id)
		TRY(find_in_dwarf(object, name, &near, &record));
	array__add(&object->record_types, record);
	return NULL;
}

void object__release_record_types(struct object *object)
{
	array__for_each(record, &object->record_types)
		btf__free(record->btf);
	array__release(&object->record_types);
}
