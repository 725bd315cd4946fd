// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/spec.h"

#include <ctype.h>

#include "probe/model/probe-event.h"
#include "probe/syntax/parse.h"

#define MAX_DEFINITION 16384

char *probe_spec__legal_name(const char *text, size_t max_len)
{
	bool gap = false;
	STRBUF(name);

	for (; *text; text++) {
		if (!text__is_word_char(*text)) {
			gap = name.len > 0;
			continue;
		}
		if (gap || (!name.len && isdigit((u8)*text)))
			strbuf__addch(&name, '_');
		strbuf__addch(&name, *text);
		gap = false;
	}
	if (!name.len)
		strbuf__addstr(&name, "probe");
	strbuf__truncate(&name, min(name.len, max_len));
	return strbuf__detach(&name);
}

static struct error *check_name(const char *name, const char *what)
{
	if (!text__is_identifier(name))
		return error__new(EINVAL, "the %s name '%s' is not a C identifier", what, name);
	if (strlen(name) > PROBE_EVENT_NAME_MAX)
		return error__new(EINVAL, "the %s name '%s' is longer than %d characters", what,
				  name, PROBE_EVENT_NAME_MAX);
	return NULL;
}

const char *probe_spec__point_start(const char *definition)
{
	const char *end = point_text__find(definition, "=;%@/" TEXT_BLANKS);
	const char *equals = end + strspn(end, TEXT_BLANKS);

	return *equals == '=' ? equals + 1 + strspn(equals + 1, TEXT_BLANKS) : definition;
}

/* Reads "[GROUP:]EVENT=", if it is there, and moves *TEXT past it. */
static struct error *parse_names(const char **text, struct probe_spec *spec)
{
	const char *start = probe_spec__point_start(*text), *colon;
	const char *end = point_text__find(*text, "=" TEXT_BLANKS);

	if (start == *text)
		return NULL;
	colon = memchr(*text, ':', end - *text);
	if (colon) {
		spec->group = xstrndup(*text, colon - *text);
		TRY(check_name(spec->group, "group"));
		*text = colon + 1;
	}
	spec->event = xstrndup(*text, end - *text);
	*text = start;
	return check_name(spec->event, "event");
}

struct error *probe_spec__parse(const char *definition, struct probe_spec *spec)
{
	const char *text = definition + strspn(definition, TEXT_BLANKS), *end;
	__autofree char *point = NULL;

	if (strlen(text) > MAX_DEFINITION)
		return error__new(E2BIG, "the definition is longer than %d characters",
				  MAX_DEFINITION);
	TRY(parse_names(&text, spec));
	if (!*text)
		return error__hint(error__new(EINVAL, "the definition has no probe point"),
				   "write [EVENT=]FUNCTION [ARGUMENT...]");
	end = point_text__end(text);
	point = xstrndup(text, end - text);
	TRY(point_spec__parse(point, &spec->point));
	return probe_spec__add_args(spec, end);
}

struct error *probe_spec__add_args(struct probe_spec *spec, const char *text)
{
	STRLIST(words);

	strlist__split_outside(&words, text, TEXT_BLANKS);
	if (spec->args.nr + words.nr > PROBE_MAX_ARGS)
		return error__new(E2BIG, "there are %zu arguments; the limit is %d",
				  spec->args.nr + words.nr, PROBE_MAX_ARGS);
	array__for_each(word, &words)
		TRY(arg_spec__parse(*word, array__push(&spec->args)));
	return NULL;
}

void probe_spec__release(struct probe_spec *spec)
{
	free(spec->group);
	free(spec->event);
	point_spec__release(&spec->point);
	arg_specs__release(&spec->args);
}
