// SPDX-License-Identifier: GPL-2.0-only
#include "loader/map-term.h"

#include <strings.h>

#include "base/text.h"

#define FORMS "the forms are map:NAME.value[0,3...5]=NUMBER and map:NAME.event[0,3...5]=EVENT"

static struct error *parse_indices(struct map_term *parsed, char *text)
{
	char *piece;

	if (!text__ends_with(text, "]"))
		return error__new(EINVAL, "the indices do not end with ']'");
	text[strlen(text) - 1] = '\0';
	if (strcasecmp(text__trim(text), "all") == 0)
		return NULL;
	while ((piece = strsep(&text, ","))) {
		struct index_range *range = array__push(&parsed->ranges);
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
		return error__new(EINVAL, "'.value' or '.event' must follow the map's name");
	*field++ = '\0';
	field = text__trim(field);
	parsed->map = xstrdup(text__trim(key));
	parsed->is_event = strcasecmp(field, "event") == 0;
	if (!parsed->is_event && strcasecmp(field, "value") != 0)
		return error__new(EINVAL, "a map has no '%s' to set", field);
	if (indices)
		TRY(parse_indices(parsed, text__trim(indices)));
	if (!term->value || !*term->value)
		return error__new(EINVAL, "it needs a value after '='");
	parsed->event = term->value;
	if (!parsed->is_event && !text__to_u64(term->value, &parsed->value))
		return error__new(EINVAL, "'%s' is not an unsigned number, decimal or 0x",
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
