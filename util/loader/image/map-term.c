// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/map-term.h"

#include <strings.h>

#include "base/near.h"
#include "base/text.h"

#define FORMS                                                                              \
	"the forms are map:NAME.value[0,3...5]=NUMBER and map:NAME.event[0,3...5]=EVENT, " \
	"map:NAME.max_entries=N, map:NAME.value_size=BYTES and map:NAME.record=STRUCT"

static const char *const field_names[] = {
	[MAP_VALUE] = "value",           [MAP_EVENT] = "event",   [MAP_MAX_ENTRIES] = "max_entries",
	[MAP_VALUE_SIZE] = "value_size", [MAP_RECORD] = "record",
};

static struct error *parse_field(struct map_term *parsed, const char *name)
{
	NEAR_NAMES(near, name);

	for (size_t i = 0; i < ARRAY_SIZE(field_names); i++) {
		parsed->field = i;
		if (strcasecmp(name, field_names[i]) == 0)
			return NULL;
		near_names__offer(&near, field_names[i]);
	}
	return near_names__hint(&near, error__new(EINVAL, "a map has no '%s' to set", name));
}

static struct error *parse_indices(struct map_term *parsed, char *text)
{
	char *piece;

	if (!text__ends_with(text, "]"))
		return error__new(EINVAL, "the indices do not end with ']'");
	text[strlen(text) - 1] = '\0';
	if (strcasecmp(text__trim(text), "all") == 0)
		return NULL;
	while ((piece = strsep(&text, ","))) {
		struct key_range *range = array__push(&parsed->ranges);
		__autofree char *first = xstrdup(piece);
		char *dots = strstr(first, "...");

		if (dots)
			*dots = '\0';
		if (!text__to_u64(text__trim(first), &range->first) ||
		    !text__to_u64(text__trim(dots ? dots + 3 : first), &range->last))
			return error__new(EINVAL,
					  "'%s' is not an index, a range FIRST...LAST or 'all'",
					  piece);
		if (range->first > range->last)
			return error__new(EINVAL, "the range '%s' must ascend", piece);
	}
	return NULL;
}

static struct error *parse(struct map_term *parsed, const struct event_term *term)
{
	__autofree char *key = xstrdup(term->key + strlen("map:"));
	char *indices = key, *field;

	strsep(&indices, "[");
	field = strrchr(key, '.');
	if (!field)
		return error__new(
			EINVAL,
			"a field, such as '.value' or '.event', must follow the map's name");
	*field++ = '\0';
	field = text__trim(field);
	parsed->map = xstrdup(text__trim(key));
	TRY(parse_field(parsed, field));
	if (indices && parsed->field != MAP_VALUE && parsed->field != MAP_EVENT)
		return error__new(EINVAL, "'%s' is for the whole map, and takes no indices", field);
	if (indices)
		TRY(parse_indices(parsed, text__trim(indices)));
	if (!term->value || !*term->value)
		return error__new(EINVAL, "it needs a value after '='");
	parsed->text = term->value;
	if (parsed->field == MAP_EVENT || parsed->field == MAP_RECORD)
		return NULL;
	if (!text__to_u64(term->value, &parsed->value))
		return error__new(EINVAL, "'%s' is not an unsigned number, decimal or 0x",
				  term->value);
	if (parsed->field != MAP_VALUE && (!parsed->value || parsed->value > UINT32_MAX))
		return error__new(EINVAL, "'%s' is from 1 to %u, not %s", field, UINT32_MAX,
				  term->value);
	return NULL;
}

struct error *map_term__parse(struct map_term *parsed, const struct event_term *term)
{
	return error__hint(parse(parsed, term), FORMS);
}

bool map_term__covers(const struct map_term *term, u64 index)
{
	array__for_each(range, &term->ranges) {
		if (range->first <= index && index <= range->last)
			return true;
	}
	return !term->ranges.nr;
}

void map_term__release(struct map_term *term)
{
	free(term->map);
	array__release(&term->ranges);
}
