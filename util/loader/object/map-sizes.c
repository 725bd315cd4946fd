// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/map-sizes.h"

#include <linux/perf_event.h>

#include "base/file.h"
#include "base/log.h"

#define DEFAULT_NR_STACKS 10240
#define MAX_RING_SIZE (1U << 31)

static const char *type_name(const struct map_info *map)
{
	return libbpf_bpf_map_type_str(map->type) ?: "unknown";
}

static struct error *resize(struct object *object, const char *name, u32 max_entries,
			    u32 value_size)
{
	struct bpf_map *map;

	array__for_each(legacy, &object->image.maps) {
		if (!streq(legacy->name, name))
			continue;
		legacy->max_entries = max_entries ?: legacy->max_entries;
		legacy->value_size = value_size ?: legacy->value_size;
		return NULL;
	}
	map = bpf_object__find_map_by_name(object->bpf, name);
	if (!map || (max_entries && bpf_map__set_max_entries(map, max_entries) < 0) ||
	    (value_size && bpf_map__set_value_size(map, value_size) < 0))
		return error__errno("cannot change the size of map '%s'", name);
	return NULL;
}

/* Such a map has one value for each task, socket or the like, however many there are. */
static bool is_storage(const struct map_info *map)
{
	return text__ends_with(type_name(map), "_storage");
}

static bool is_ring(const struct map_info *map)
{
	return text__ends_with(type_name(map), "ringbuf");
}

/* The kernel takes only a power of two that is a number of pages. */
static u32 ring_size(u32 wanted)
{
	u32 size = getpagesize();

	while (size < wanted)
		size *= 2;
	return size;
}

static u64 max_stack_frames(void)
{
	return file__read_number("/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);
}

static struct error *set_max_entries(struct object *object, const struct map_info *map, u32 nr)
{
	if (is_storage(map))
		return error__new(EINVAL, "map '%s' is of type %s, which has no limit to set",
				  map->name, type_name(map));
	if (is_ring(map) && nr > MAX_RING_SIZE)
		return error__new(EINVAL, "a ring buffer has at most %u bytes", MAX_RING_SIZE);
	return resize(object, map->name, is_ring(map) ? ring_size(nr) : nr, 0);
}

static u32 frame_size(const struct object *object, const struct map_info *map)
{
	const struct bpf_map *typed = bpf_object__find_map_by_name(object->bpf, map->name);

	return typed && (bpf_map__map_flags(typed) & BPF_F_STACK_BUILD_ID) ?
		       sizeof(struct bpf_stack_build_id) :
		       sizeof(u64);
}

static struct error *set_value_size(struct object *object, const struct map_info *map, u32 size)
{
	u32 frame = frame_size(object, map);

	if (map_info__is_output(map) && size != map->value_size)
		return error__hint(error__new(EINVAL,
					      "map '%s' is of type %s, whose records have any size",
					      map->name, type_name(map)),
				   "map:%s.record=STRUCT names their type", map->name);
	if (map->type == BPF_MAP_TYPE_STACK_TRACE &&
	    (size % frame || size / frame > max_stack_frames()))
		return error__hint(
			error__new(
				EINVAL,
				"a stack of map '%s' has %u bytes for each frame, and up to %llu frames",
				map->name, frame, (unsigned long long)max_stack_frames()),
			"the sysctl kernel.perf_event_max_stack sets that limit");
	return resize(object, map->name, 0, size);
}

struct error *map_sizes__set(struct object *object, const struct map_info *map,
			     const struct map_term *term)
{
	return term->field == MAP_MAX_ENTRIES ? set_max_entries(object, map, term->value) :
						set_value_size(object, map, term->value);
}

/* A program gets an error when a stack does not fit, so a default size hides nothing. */
static struct error *complete_stacks(struct object *object, const struct map_info *map)
{
	u32 frame = frame_size(object, map);
	u32 nr = map->max_entries ?: DEFAULT_NR_STACKS;
	u32 size = map->value_size ?: frame * min(max_stack_frames(), (u64)PERF_MAX_STACK_DEPTH);

	pr_notice(
		"%s: map '%s' leaves its size to a loader, and gets %u stacks of %u frames; the terms map:%s.max_entries=N and map:%s.value_size=BYTES change that",
		object->spec->name, map->name, nr, size / frame, map->name, map->name);
	return resize(object, map->name, nr, size);
}

static bool holds_data(const struct map_info *map)
{
	switch (map->type) {
	case BPF_MAP_TYPE_HASH:
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_HASH:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
	case BPF_MAP_TYPE_LRU_HASH:
	case BPF_MAP_TYPE_LRU_PERCPU_HASH:
	case BPF_MAP_TYPE_LPM_TRIE:
	case BPF_MAP_TYPE_QUEUE:
	case BPF_MAP_TYPE_STACK:
	case BPF_MAP_TYPE_BLOOM_FILTER:
		return true;
	default:
		return false;
	}
}

static bool needs_max_entries(const struct map_info *map)
{
	return holds_data(map) || is_ring(map) || text__ends_with(type_name(map), "_array") ||
	       text__ends_with(type_name(map), "_of_maps");
}

struct error *map_sizes__complete(struct object *object)
{
	__autoarray struct map_infos maps = { 0 };
	STRBUF(names);
	STRBUF(terms);

	object__list_maps(object, &maps);
	array__for_each(map, &maps) {
		bool lacks_entries = !map->max_entries && needs_max_entries(map);
		bool lacks_value = !map->value_size && holds_data(map);

		if (map->type == BPF_MAP_TYPE_STACK_TRACE && !(map->max_entries && map->value_size))
			TRY(complete_stacks(object, map));
		/* The smallest ring of a machine with 4 kB pages is too small where they are
		 * larger. */
		if (is_ring(map) && map->max_entries && map->max_entries < ring_size(0))
			TRY(resize(object, map->name, ring_size(0), 0));
		if (lacks_entries || lacks_value)
			strbuf__addf(&names, "%s'%s'", names.len ? ", " : "", map->name);
		if (lacks_entries)
			strbuf__addf(&terms, "%smap:%s.max_entries=%s", terms.len ? "," : "",
				     map->name, is_ring(map) ? "BYTES" : "N");
		if (lacks_value)
			strbuf__addf(&terms, "%smap:%s.value_size=BYTES", terms.len ? "," : "",
				     map->name);
	}
	if (!names.len)
		return NULL;
	return error__hint(error__new(EINVAL,
				      "the object's own loader must give a size to these maps: %s",
				      names.data),
			   "give it in terms: -e '%s/%s/'", object->spec->name, terms.data);
}

struct error *map_sizes__hint(const struct object *object, struct error *err)
{
	__autoarray struct map_infos maps = { 0 };

	if (!err || (err->code != EINVAL && err->code != E2BIG && err->code != ENOMEM))
		return err;
	object__list_maps(object, &maps);
	array__for_each(map, &maps) {
		__autofree char *by_libbpf = xasprintf("map '%s': failed to create", map->name);
		__autofree char *by_us = xasprintf("cannot create map '%s'", map->name);

		if (strstr(err->detail ?: "", by_libbpf) || strstr(err->message, by_us))
			return error__hint(
				err,
				"it is of type %s, with %u entries of %u bytes; the terms map:%s.max_entries=N and map:%s.value_size=BYTES change those",
				type_name(map), map->max_entries, map->value_size, map->name,
				map->name);
	}
	return err;
}
