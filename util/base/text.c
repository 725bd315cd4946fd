// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/search.h"
#include "base/strbuf.h"

void strlist__add(struct strlist *list, const char *text)
{
	array__add(list, xstrdup(text));
}

bool strlist__has(const struct strlist *list, const char *text)
{
	array__for_each(item, list) {
		if (streq(*item, text))
			return true;
	}
	return false;
}

const char *strlist__find_sorted(const struct strlist *list, const char *text)
{
	size_t at = array__partition(list, item, strcmp(*item, text) < 0);

	return at < list->nr && streq(list->v[at], text) ? list->v[at] : NULL;
}

void strlist__split(struct strlist *list, const char *text, const char *separators)
{
	__autofree char *copy = xstrdup(text);
	char *rest = copy, *piece;

	while ((piece = strsep(&rest, separators))) {
		piece = text__trim(piece);
		if (*piece)
			strlist__add(list, piece);
	}
}

char *strlist__join(const struct strlist *list, const char *separator)
{
	STRBUF(joined);

	array__for_each(item, list)
		strbuf__add_item(&joined, separator, *item);
	return strbuf__detach(&joined);
}

void strlist__release(struct strlist *list)
{
	array__for_each(item, list)
		free(*item);
	array__release(list);
}

const char *text__after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) == 0 ? text + len : NULL;
}

bool text__ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && streq(text + len - suffix_len, suffix);
}

char *text__trim(char *text)
{
	size_t len;

	text += strspn(text, TEXT_BLANKS);
	len = strlen(text);
	while (len && strchr(TEXT_BLANKS, text[len - 1]))
		text[--len] = '\0';
	return text;
}

bool text__is_identifier(const char *text)
{
	if (!*text || isdigit((u8)*text))
		return false;
	while (isalnum((u8)*text) || *text == '_')
		text++;
	return !*text;
}

bool text__is_glob(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

bool text__to_u64(const char *text, u64 *value)
{
	char *end;

	if (!isdigit((u8)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return !errno && !*end;
}

bool text__c_to_u64(const char *text, u64 *value)
{
	char *end;

	if (text[0] != '0' || !isdigit((u8)text[1]))
		return text__to_u64(text, value);
	errno = 0;
	*value = strtoull(text, &end, 8);
	return !errno && !*end;
}

bool text__to_s64(const char *text, s64 *value)
{
	bool negative = *text == '-';
	u64 magnitude;

	if (!text__to_u64(text + (negative || *text == '+'), &magnitude) ||
	    magnitude > (u64)INT64_MAX + negative)
		return false;
	*value = (s64)(negative ? -magnitude : magnitude);
	return true;
}

bool text__to_ms(const char *text, u64 *ms)
{
	static const struct {
		const char *name;
		double ms;
	} units[] = {
		{ "", 1e3 },   { "ms", 1 },     { "s", 1e3 },
		{ "m", 60e3 }, { "h", 3600e3 }, { "d", 86400e3 },
	};
	const double most_ms = 30 * 365 * 86400e3;
	__autofree char *copy = xstrdup(text);
	char *end;
	double number = strtod(copy, &end);
	const char *unit = text__trim(end);

	for (size_t i = 0; end != copy && i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(unit, units[i].name) == 0 && number >= 0 &&
		    number * units[i].ms < most_ms) {
			*ms = (u64)(number * units[i].ms + 0.5);
			return true;
		}
	}
	return false;
}

bool text__to_bool(const char *text, bool *value)
{
	static const char *const words[][2] = {
		{ "no", "yes" }, { "n", "y" }, { "false", "true" }, { "off", "on" }, { "0", "1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		for (size_t truth = 0; truth < 2; truth++) {
			if (strcasecmp(text, words[i][truth]) == 0) {
				*value = truth;
				return true;
			}
		}
	}
	return false;
}

/* The length of the character at TEXT if a terminal would only display it, else 0. */
static size_t printable_len(const u8 *text)
{
	size_t len = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	if (text[0] < 0x80)
		return isprint(text[0]) || text[0] == '\t';
	/* U+0080 to U+009F are control characters too. */
	if (text[0] < 0xc2 || text[0] > 0xf4 || (text[0] == 0xc2 && text[1] < 0xa0))
		return 0;
	/* Longer forms of shorter characters, surrogates, and what is past U+10FFFF. */
	if ((text[0] == 0xe0 && text[1] < 0xa0) || (text[0] == 0xf0 && text[1] < 0x90) ||
	    (text[0] == 0xed && text[1] >= 0xa0) || (text[0] == 0xf4 && text[1] >= 0x90))
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	}
	return len;
}

char *text__escape(const char *text)
{
	STRBUF(safe);

	while (*text) {
		size_t len = 0;

		for (size_t more; (more = printable_len((const u8 *)text + len));)
			len += more;
		if (len)
			strbuf__add(&safe, text, len);
		else if (*text == '\n')
			strbuf__addstr(&safe, "\\n");
		else
			strbuf__addf(&safe, "\\x%02x", (u8)*text);
		text += len ?: 1;
	}
	return strbuf__detach(&safe);
}
