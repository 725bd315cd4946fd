// SPDX-License-Identifier: GPL-2.0-only
#include "base/near.h"

#include <ctype.h>

#include "base/strbuf.h"
#include "base/text.h"

#define MAX_LEN 127
#define FAR 255U

static bool same(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b);
}

/* Edit distance that ignores case and counts a swap of neighbours as one; FAR if it is large. */
static unsigned int distance(const char *typed, const char *name)
{
	size_t typed_len = strlen(typed), name_len = strnlen(name, MAX_LEN + 1);
	unsigned int limit = typed_len < 5 ? 1 : typed_len < 12 ? 2 : 3;
	unsigned int rows[3][MAX_LEN + 1];

	if (typed_len > MAX_LEN || name_len > MAX_LEN ||
	    max(typed_len, name_len) - min(typed_len, name_len) > limit)
		return FAR;
	for (size_t j = 0; j <= name_len; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= typed_len; i++) {
		const unsigned int *above = rows[(i - 1) % 3], *two_above = rows[(i + 1) % 3];
		unsigned int *row = rows[i % 3], least = i;

		row[0] = i;
		for (size_t j = 1; j <= name_len; j++) {
			row[j] = min(above[j], row[j - 1]) + 1;
			row[j] = min(row[j], above[j - 1] + !same(typed[i - 1], name[j - 1]));
			if (i > 1 && j > 1 && same(typed[i - 1], name[j - 2]) &&
			    same(typed[i - 2], name[j - 1]))
				row[j] = min(row[j], two_above[j - 2] + 1);
			least = min(least, row[j]);
		}
		if (least > limit)
			return FAR;
	}
	return rows[typed_len % 3][name_len] <= limit ? rows[typed_len % 3][name_len] : FAR;
}

bool near_names__is_close(const char *typed, const char *meant)
{
	return distance(typed, meant) != FAR;
}

void near_names__offer(struct near_names *near, const char *name)
{
	near_names__offer_by(near, name, name);
}

void near_names__offer_by(struct near_names *near, const char *name, const char *part)
{
	unsigned int score = distance(near->typed, part);
	size_t at = 0;

	if (score == FAR)
		return;
	for (; at < near->nr; at++) {
		int order = compare(score, near->best[at].distance) ?:
				    strcmp(name, near->best[at].name);

		if (order == 0)
			return;
		if (order < 0)
			break;
	}
	if (at == NEAR_NAMES_MAX)
		return;
	if (near->nr == NEAR_NAMES_MAX)
		free(near->best[--near->nr].name);
	memmove(&near->best[at + 1], &near->best[at], (near->nr++ - at) * sizeof(near->best[0]));
	near->best[at].name = xstrdup(name);
	near->best[at].distance = score;
}

struct error *near_names__hint(const struct near_names *near, struct error *err)
{
	STRBUF(names);

	for (size_t i = 0; i < near->nr; i++)
		strbuf__add_item(&names, ", ", near->best[i].name);
	return near->nr ? error__hint(err, "did you mean %s?", names.data) : err;
}

void near_names__release(struct near_names *near)
{
	while (near->nr)
		free(near->best[--near->nr].name);
}
