// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/map-config.h"

#include <bpf/bpf.h>
#include <strings.h>

#include "base/log.h"
#include "loader/image/prog-term.h"
#include "loader/image/variable.h"
#include "loader/object/map-sizes.h"
#include "loader/object/record-types.h"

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

static struct error *check_slots(const struct object *object, const struct map_term *term)
{
	u32 wanted = term->field == MAP_EVENT ? BPF_MAP_TYPE_PERF_EVENT_ARRAY : BPF_MAP_TYPE_ARRAY;
	struct map_info map = { 0 };

	if (term->field != MAP_VALUE && term->field != MAP_EVENT)
		return NULL;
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
	if (term->field == MAP_EVENT)
		return NULL;
	if (!map.value_size || map.value_size > 8 || (map.value_size & (map.value_size - 1)))
		return error__new(
			EINVAL,
			"the values of map '%s' have %u bytes; only 1, 2, 4 or 8 can be set",
			map.name, map.value_size);
	if (map.value_size < 8 && term->value >> 8 * map.value_size)
		pr_warning("%s: %s is cut to the %u-byte values of map '%s'", object->spec->name,
			   term->text, map.value_size, map.name);
	return NULL;
}

static bool has_prefix(const char *key, const char *prefix)
{
	return strncasecmp(key, prefix, strlen(prefix)) == 0;
}

static struct error *read_map_term(struct object *object, const struct event_term *term)
{
	struct map_term *parsed = array__push(&object->map_terms);
	struct map_info map = { 0 };

	TRY(map_term__parse(parsed, term));
	TRY(find_map(object, parsed->map, &map));
	if (parsed->field == MAP_MAX_ENTRIES || parsed->field == MAP_VALUE_SIZE)
		return map_sizes__set(object, &map, parsed);
	if (parsed->field == MAP_RECORD)
		return object__set_record_type(object, &map, parsed->text);
	return NULL;
}

static struct error *read_term(struct object *object, const struct event_term *term,
			       bool for_other_perf)
{
	if (has_prefix(term->key, "map:"))
		return read_map_term(object, term);
	if (has_prefix(term->key, PROG_TERM_PREFIX))
		return NULL;
	if (has_prefix(term->key, "var:") && !term->value)
		return error__new(EINVAL, "it needs a value after '='");
	if (has_prefix(term->key, "var:"))
		return variable__set(object->bpf, term->key + strlen("var:"), term->value);
	if (strcasecmp(term->key, "scope") == 0)
		return section__parse_scope(term->value ?: "", &object->scope_all);
	if (strcasecmp(term->key, "nr") == 0 && for_other_perf)
		return NULL;
	if (strcasecmp(term->key, "freq") == 0)
		return error__hint(
			error__new(EINVAL, "the program chooses the hits, so it has no frequency"),
			"period=N samples one in N of the hits that it keeps");
	if (strcasecmp(term->key, "period") == 0 && for_other_perf)
		return error__new(
			EINVAL,
			"under this perf command, the program's events have no period to set");
	if (!sampling__knows_term(term->key))
		return sampling__unknown_term(
			term->key, false,
			"period, scope, var:NAME, map:NAME.value, map:NAME.event, "
			"map:NAME.max_entries, map:NAME.value_size, map:NAME.record, "
			"prog:GLOB, prog:GLOB.attach");
	return NULL;
}

struct error *map_config__choose_programs(struct object *object)
{
	bool has_term = false, has_program = false;

	array__for_each(term, &object->spec->terms) {
		if (!has_prefix(term->key, PROG_TERM_PREFIX))
			continue;
		TRY(error__wrap(image__apply_prog_term(&object->image, term), "term '%s'",
				term->key));
		has_term = true;
	}
	array__for_each(program, &object->image.programs)
		has_program |= !program->is_off;
	if (has_term && !has_program)
		pr_warning("%s: the terms turn every program off", object->spec->name);
	return NULL;
}

struct error *map_config__read(struct object *object, const struct bpf_loader *loader)
{
	const struct map_term *parsed;
	struct sampling sampling;

	array__for_each(term, &object->spec->terms)
		TRY(error__wrap(read_term(object, term, loader->opts.kernel_samples_only),
				"term '%s'", term->key));
	TRY(map_sizes__complete(object));
	/* Only now are the sizes known, wherever their terms stand. */
	parsed = object->map_terms.v;
	array__for_each(term, &object->spec->terms) {
		if (has_prefix(term->key, "map:"))
			TRY(error__wrap(check_slots(object, parsed++), "term '%s'", term->key));
	}
	return event_spec__program_sampling(object->spec, loader->defaults, &sampling);
}

struct error *map_config__set_values(const struct object *object)
{
	array__for_each(term, &object->map_terms) {
		struct map_info map = { 0 };

		TRY(find_map(object, term->map, &map));
		for (u32 i = 0; term->field == MAP_VALUE && i < map.max_entries; i++) {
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
