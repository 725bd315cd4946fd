// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/spec.h"

#include <ctype.h>

#include "dwarf/source-path.h"
#include "probe/model/probe-event.h"

#define MAX_DEFINITION 16384

static bool is_word_char(char ch)
{
	return isalnum((u8)ch) || ch == '_';
}

/* The length of a C++ operator's name at AT, such as "operator<<" or "operator new"; or 0. */
static size_t operator_length(const char *text, const char *at)
{
	static const char *const names[] = {
		"<=>", "<<=", ">>=", "->*",    "()",        "[]",   "<<",      ">>", "<=",
		">=",  "==",  "!=",  "&&",     "||",        "++",   "--",      "->", "+=",
		"-=",  "*=",  "/=",  "%=",     "&=",        "|=",   "^=",      "+",  "-",
		"*",   "/",   "%",   "&",      "|",         "^",    "~",       "!",  "=",
		"<",   ">",   ",",   " new[]", " delete[]", " new", " delete",
	};
	const char *rest = text__after(at, "operator");

	if (!rest || (at > text && is_word_char(at[-1])) || text__after(rest, "%return"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (text__after(rest, names[i]))
			return rest - at + strlen(names[i]);
	}
	return 0;
}

/*
 * The first of STOPS in TEXT that is not part of a name, or else the end. A name may hold anything
 * after a backslash, in double quotes or in brackets, as well as "::" and C++'s operators.
 */
static const char *find_outside_name(const char *text, const char *stops)
{
	bool quoted = false;
	size_t depth = 0;
	const char *at;

	for (at = text; *at; at++) {
		size_t skip = quoted ? 0 : operator_length(text, at);

		if (skip)
			at += skip - 1;
		else if ((*at == '\\' && at[1]) || text__after(at, "::") || text__after(at, "->"))
			at++;
		else if (*at == '%' && at > text && isdigit((u8)at[1]) && isxdigit((u8)at[2]))
			continue; /* Go's escape in a package's path, as in "yaml%2ev3" */
		else if (*at == '"')
			quoted = !quoted;
		else if (quoted)
			continue;
		else if (strchr("(<[{", *at))
			depth++;
		else if (depth && strchr(")>]}", *at))
			depth--;
		else if (!depth && strchr(stops, *at))
			break;
	}
	return at;
}

/* Copies a name, less its quotes and escapes. */
static char *unquote(const char *from, const char *to)
{
	STRBUF(name);

	for (; from < to; from++) {
		if (*from == '\\' && from + 1 < to)
			strbuf__addch(&name, *++from);
		else if (*from != '"')
			strbuf__addch(&name, *from);
	}
	return strbuf__detach(&name);
}

char *probe_spec__legal_name(const char *text, size_t max_len)
{
	bool gap = false;
	STRBUF(name);

	for (; *text; text++) {
		if (!is_word_char(*text)) {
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

static struct error *parse_marker(const char *text, struct point_spec *point)
{
	const char *colon = strchr(text, ':');

	point->provider = colon ? xstrndup(text, colon - text) : xstrdup("*");
	point->marker = xstrdup(colon ? colon + 1 : text);
	if (!*point->provider || !*point->marker || strpbrk(point->marker, ":%+;@"))
		return error__new(EINVAL,
				  "a marker is written %%PROVIDER:NAME, with nothing after it");
	return NULL;
}

/* What follows '@' is a file, unless it looks like the version of a symbol. */
static struct error *parse_scope(const char *from, const char *to, struct point_spec *point)
{
	bool is_default = *from == '@' && from < to;
	char *text = unquote(from + is_default, to);
	const char *dot = strrchr(text, '.');
	bool is_file = strchr(text, '/') || text__is_glob(text) || (dot && isalpha((u8)dot[1]));
	char **slot = is_file && !is_default ? &point->file : &point->version;
	bool is_repeat = *slot;

	free(*slot);
	*slot = text;
	if (!*text || is_repeat)
		return error__new(EINVAL, "'@' takes one source file or symbol version");
	return NULL;
}

static struct error *parse_suffix(char kind, const char *text, struct point_spec *point)
{
	u64 line;

	if (point->has_offset || point->has_line || point->is_return)
		return error__new(EINVAL,
				  "only one of +OFFSET, :LINE, ;PATTERN and %%return can be given");
	switch (kind) {
	case '+':
		point->has_offset = true;
		if (!text__c_to_u64(text, &point->offset))
			return error__new(EINVAL, "the offset '%s' is not a number", text);
		return NULL;
	case ':':
		if (!text__to_u64(text, &line) || line > INT32_MAX)
			return error__new(EINVAL, "'%s' is not a line number", text);
		point->has_line = true;
		point->line = line;
		return NULL;
	case ';':
		/* Only quotes can have kept a blank in it. */
		point->pattern = *text == '"' && strpbrk(text, TEXT_BLANKS) ?
					 xstrndup(text + 1, strlen(text) - 2) :
					 xstrdup(text);
		return *text ? NULL : error__new(EINVAL, "the pattern after ';' is empty");
	default:
		point->is_return = true;
		if (strcasecmp(text, "return") != 0)
			return error__hint(error__new(EINVAL, "'%%%s' is not known", text),
					   "did you mean '%%return'?");
		return NULL;
	}
}

/* Go's linker writes the package "gopkg.in/yaml.v3" as "gopkg.in/yaml%2ev3". */
static void escape_go_version(char **function)
{
	char *name = *function, *slash = memrchr(name, '/', strcspn(name, "(["));
	char *dot = slash ? strchr(slash, '.') : NULL;
	size_t nr_digits = dot && dot[1] == 'v' ? strspn(dot + 2, "0123456789") : 0;

	if (!nr_digits || dot[2 + nr_digits] != '.')
		return;
	*function = xasprintf("%.*s%%2e%s", (int)(dot - name), name, dot + 1);
	free(name);
}

/* Decides whether the first word is a function, a file or an address. */
static struct error *settle_name(struct point_spec *point)
{
	bool wants_line = point->has_line || point->pattern;
	char *at = strchr(point->function, '@');

	if (at && !point->version && !source_path__has_source_suffix(point->function)) {
		point->version = xstrdup(at + strspn(at, "@"));
		*at = '\0';
	}
	if (strncasecmp(point->function, "0x", 2) == 0) {
		if (!text__c_to_u64(point->function, &point->address))
			return error__new(EINVAL, "'%s' is not an address", point->function);
		if (wants_line || point->has_offset || point->file || point->version)
			return error__new(EINVAL, "an address takes only %%return after it");
		point->has_address = true;
		free(take_ptr(point->function));
	} else if (!*point->function) {
		if (!point->file || !wants_line)
			return error__new(EINVAL, "it names no function");
		free(take_ptr(point->function));
	} else if (wants_line && !point->file && source_path__has_source_suffix(point->function)) {
		point->file = take_ptr(point->function);
	} else {
		escape_go_version(&point->function);
	}
	return NULL;
}

static struct error *parse_point(const char *text, struct point_spec *point)
{
	static const char marks[] = "@+:;%";
	const char *at = find_outside_name(text, marks), *end;

	if (*text == '%')
		return parse_marker(text + 1, point);
	point->function = unquote(text, at);
	for (; *at; at = end) {
		__autofree char *suffix = NULL;

		if (*at == '@') {
			end = find_outside_name(at + 1 + (at[1] == '@'), marks);
			TRY(parse_scope(at + 1, end, point));
			continue;
		}
		end = at + 1 + (*at == ';' ? strlen(at + 1) : strcspn(at + 1, marks));
		suffix = xstrndup(at + 1, end - at - 1);
		TRY(parse_suffix(*at, suffix, point));
	}
	return settle_name(point);
}

struct error *point_spec__parse(const char *text, struct point_spec *point)
{
	point->text = xstrdup(text);
	return error__wrap(parse_point(text, point), "bad probe point '%s'", text);
}

bool point_spec__is_function(const struct point_spec *point)
{
	return point->function && !point->has_offset && !point->has_line && !point->pattern;
}

void point_spec__release(struct point_spec *point)
{
	free(point->text);
	free(point->function);
	free(point->version);
	free(point->file);
	free(point->pattern);
	free(point->provider);
	free(point->marker);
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

/* Reads "[GROUP:]EVENT=", if it is there, and moves *TEXT past it. */
static struct error *parse_names(const char **text, struct probe_spec *spec)
{
	const char *end = find_outside_name(*text, "=;%@/" TEXT_BLANKS);
	const char *equals = end + strspn(end, TEXT_BLANKS), *colon;

	if (*equals != '=')
		return NULL;
	colon = memchr(*text, ':', end - *text);
	if (colon) {
		spec->group = xstrndup(*text, colon - *text);
		TRY(check_name(spec->group, "group"));
		*text = colon + 1;
	}
	spec->event = xstrndup(*text, end - *text);
	*text = equals + 1 + strspn(equals + 1, TEXT_BLANKS);
	return check_name(spec->event, "event");
}

static const char *find_point_end(const char *text)
{
	const char *end = find_outside_name(text, ";" TEXT_BLANKS), *rest;

	/* A method's signature goes on after its parameters. */
	rest = end > text && end[-1] == ')' ? text__after(end, " const") : NULL;
	if (rest && !is_word_char(*rest))
		end = find_outside_name(rest, ";" TEXT_BLANKS);
	rest = text__after(end, ";\"") ? strchr(end + 2, '"') : NULL;
	if (rest && (!rest[1] || strchr(TEXT_BLANKS, rest[1])))
		return rest + 1;
	return end + strcspn(end, TEXT_BLANKS);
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
	end = find_point_end(text);
	point = xstrndup(text, end - text);
	TRY(point_spec__parse(point, &spec->point));
	return probe_spec__add_args(spec, end);
}

struct error *probe_spec__add_args(struct probe_spec *spec, const char *text)
{
	STRLIST(words);

	strlist__split(&words, text, TEXT_BLANKS);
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
	array__for_each(arg, &spec->args)
		arg_spec__release(arg);
	array__release(&spec->args);
}
