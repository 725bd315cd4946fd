// SPDX-License-Identifier: GPL-2.0-only
#include "loader/map-config.h"

#include <bpf/bpf.h>
#include <strings.h>

#include "base/log.h"
#include "loader/object.h"
#include "loader/variable.h"

static struct error *find_map(const struct object *object, const char *name, struct map_info *found)
{
	__autoarray struct map_infos maps = { 0 };
	struct error *err;
	STRBUF(names);

	object__list_maps(object, &maps);
	array__for_each(map, &maps) {
		if (streq(map->name, name)) {
			*found = *map;
			return NULL;
		}
		strbuf__add_item(&names, ", ", map->name);
	}
	err = error__new(ENOENT, "there is no map '%s'", name);
	return maps.nr ? error__hint(err, "the maps are %s", names.data) :
			 error__hint(err, "the object has no maps");
}

static struct error *check_map_term(const struct object *object, const struct map_term *term)
{
	u32 wanted = term->is_event ? BPF_MAP_TYPE_PERF_EVENT_ARRAY : BPF_MAP_TYPE_ARRAY;
	struct map_info map = { 0 };

	TRY(find_map(object, term->map, &map));
	if (map.type != wanted)
		return error__new(EINVAL, "map '%s' is of type %s, and this needs type %s",
				  map.name, libbpf_bpf_map_type_str(map.type) ?: "unknown",
				  libbpf_bpf_map_type_str(wanted));
	array__for_each(range, &term->ranges) {
		if (range->last >= map.max_entries)
			return error__new(EINVAL, "map '%s' has the slots 0 to %u, not %llu",
					  map.name, map.max_entries - 1,
					  (unsigned long long)range->last);
	}
	if (term->is_event)
		return NULL;
	if (!map.value_size || map.value_size > 8 || (map.value_size & (map.value_size - 1)))
		return error__new(
			EINVAL,
			"the values of map '%s' have %u bytes; only 1, 2, 4 or 8 can be set",
			map.name, map.value_size);
	if (map.value_size < 8 && term->value >> 8 * map.value_size)
		pr_warning("%s: %s is cut to the %u-byte values of map '%s'", object->spec->name,
			   term->event, map.value_size, map.name);
	return NULL;
}

static bool has_prefix(const char *key, const char *prefix)
{
	return strncasecmp(key, prefix, strlen(prefix)) == 0;
}

static struct error *read_term(struct object *object, const struct event_term *term,
			       bool for_other_perf)
{
	if (has_prefix(term->key, "map:")) {
		struct map_term *parsed = array__push(&object->map_terms);

		TRY(map_term__parse(parsed, term));
		return check_map_term(object, parsed);
	}
	if (has_prefix(term->key, "var:") && !term->value)
		return error__new(EINVAL, "it needs a value after '='");
	if (has_prefix(term->key, "var:"))
		return variable__set(object->bpf, term->key + strlen("var:"), term->value);
	if (strcasecmp(term->key, "scope") == 0)
		return section__parse_scope(term->value ?: "", &object->scope_all);
	if (strcasecmp(term->key, "nr") == 0 && for_other_perf)
		return NULL;
	if (strcasecmp(term->key, "period") == 0 || strcasecmp(term->key, "freq") == 0)
		return error__new(EINVAL, "the program chooses the hits, so it has no rate to set");
	if (!sampling__knows_term(term->key))
		return sampling__unknown_term(term->key, false,
					      "scope, var:NAME, map:NAME.value, map:NAME.event");
	return NULL;
}

struct error *map_config__read(struct object *object, const struct bpf_loader *loader)
{
	struct sampling sampling;

	array__for_each(term, &object->spec->terms)
		TRY(error__wrap(read_term(object, term, loader->opts.kernel_samples_only),
				"term '%s'", term->key));
	return object__sampling(object, loader->defaults, &sampling);
}

struct error *map_config__set_values(const struct object *object)
{
	array__for_each(term, &object->map_terms) {
		struct map_info map = { 0 };

		TRY(find_map(object, term->map, &map));
		for (u32 i = 0; !term->is_event && i < map.max_entries; i++) {
			/* The kernel takes the value's first bytes, which are its low ones. */
			if (map_term__covers(term, i) &&
			    bpf_map_update_elem(map.fd, &i, &term->value, 0) < 0)
				return error__errno("cannot set slot %u of map '%s'", i, map.name);
		}
	}
	return NULL;
}

void map_config__release(struct object *object)
{
	array__for_each(term, &object->map_terms)
		map_term__release(term);
	array__release(&object->map_terms);
}
