// SPDX-License-Identifier: GPL-2.0-only
#include "event/spec.h"

#include <strings.h>
#include <unistd.h>

#include "base/text.h"

static const char *const file_endings[] = { ".c", ".o", ".obj", ".bpf" };

struct parser {
	const char *text, *at;
	struct event_specs *specs;
};

static struct error *syntax_error(const struct parser *parser, const char *at, const char *what)
{
	return error__detail(error__new(EINVAL, "bad event: %s", what), "%s\n%*s", parser->text,
			     (int)(at - parser->text + 1), "^");
}

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, TEXT_BLANKS);
}

static bool ends_event(const char *at)
{
	at = skip_blanks(at);
	return !*at || *at == ',' || *at == '}';
}

static char *trimmed(const char *start, const char *end)
{
	__autofree char *copy = xstrndup(start, end - start);

	return xstrdup(text__trim(copy));
}

/* What closes the arguments of a template or a function at OPEN, within one term; or NULL. */
static const char *find_arguments_end(const char *open)
{
	int depth = 0;

	for (const char *at = open; *at && !strchr("=/", *at); at++) {
		depth += !!strchr("<(", *at) - !!strchr(">)", *at);
		if (!depth)
			return at;
	}
	return NULL;
}

/* The first of STOPS outside quotes and brackets, or the end of the text. */
static const char *find_unquoted(const char *at, const char *stops)
{
	for (; *at && !strchr(stops, *at); at++) {
		const char *close = NULL;

		if (*at == '\'' || *at == '"')
			close = strchr(at + 1, *at);
		else if (*at == '[')
			close = strchr(at, ']');
		else if (*at == '<' || *at == '(')
			close = find_arguments_end(at);
		at = close ?: at;
	}
	return at;
}

static const char *skip_modifiers(const char *at)
{
	at += *at == ':';
	return at + strspn(at, EVENT_MODIFIERS);
}

/* Whether AT is all that may follow an event's name: terms, then modifiers. */
static bool is_event_tail(const char *at)
{
	if (*at == '/') {
		at = find_unquoted(at + 1, "/");
		return *at && ends_event(skip_modifiers(at + 1));
	}
	return ends_event(*at == ':' ? skip_modifiers(at) : at);
}

static bool exists(const char *start, const char *end)
{
	__autofree char *path = xstrndup(start, end - start);

	return access(path, F_OK) == 0;
}

/*
 * Slashes separate a path's parts and also enclose terms. The path ends at the first file ending
 * after which the rest makes sense. It goes on past that, or past a comma or a brace, only if that
 * leads to a file. Returns where it ends, or NULL if this is not a file.
 */
static const char *find_path_end(const char *start)
{
	const char *plain_end = start + strcspn(start, ",{}"), *first = NULL;

	for (const char *at = start; *at; at++) {
		for (size_t i = 0; at > start && i < ARRAY_SIZE(file_endings); i++) {
			size_t len = strlen(file_endings[i]);

			if (strncasecmp(at, file_endings[i], len) != 0 || !is_event_tail(at + len))
				continue;
			if (!first && at < plain_end)
				first = at + len;
			else if (exists(start, at + len))
				return at + len;
		}
	}
	return first;
}

/* A name has colons of its own, so only a last part made of modifier letters is left out. */
static const char *find_name_end(const char *start)
{
	const char *end = find_unquoted(start, "/,{}");
	const char *colon = memrchr(start, ':', end - start);

	if (*end != '/' && colon && !ends_event(colon + 1) && ends_event(skip_modifiers(colon)))
		return colon;
	return end;
}

static char *unquote(char *value)
{
	size_t len = strlen(value);

	if (len >= 2 && (value[0] == '\'' || value[0] == '"') && value[len - 1] == value[0]) {
		memmove(value, value + 1, len - 2);
		value[len - 2] = '\0';
	}
	return value;
}

static struct error *parse_terms(struct parser *parser, struct event_spec *spec)
{
	const char *open = parser->at;

	spec->has_terms = true;
	do {
		const char *start = skip_blanks(parser->at + 1);
		const char *key_end = find_unquoted(start, "=,/");
		const char *end = find_unquoted(key_end, ",/");

		if (!*end)
			return error__hint(syntax_error(parser, open, "no '/' closes these terms"),
					   "the name of a BPF file ends in .c or .o");
		if (start == key_end && key_end != end)
			return syntax_error(parser, start, "a term has no name");
		if (start != key_end)
			array__add(&spec->terms,
				   (struct event_term){
					   trimmed(start, key_end),
					   key_end == end ? NULL :
							    unquote(trimmed(key_end + 1, end)) });
		parser->at = end;
	} while (*parser->at == ',');
	parser->at++;
	return NULL;
}

static struct error *parse_modifiers(struct parser *parser, size_t first_spec)
{
	const char *start = parser->at + (*parser->at == ':');

	parser->at = skip_modifiers(parser->at);
	if (!ends_event(parser->at))
		return error__hint(syntax_error(parser, parser->at, "this is not a modifier"),
				   "the modifiers are %s; a comma separates events",
				   EVENT_MODIFIERS);
	for (size_t i = first_spec; i < parser->specs->nr; i++) {
		__autofree char *own = parser->specs->v[i].modifiers;

		parser->specs->v[i].modifiers =
			xasprintf("%s%.*s", own ?: "", (int)(parser->at - start), start);
	}
	parser->at = skip_blanks(parser->at);
	return NULL;
}

static struct error *parse_event(struct parser *parser)
{
	const char *start = skip_blanks(parser->at), *path_end = find_path_end(start);
	struct event_spec *spec = array__push(parser->specs);

	parser->at = path_end ?: find_name_end(start);
	spec->option = xstrdup(parser->text);
	spec->is_file = path_end != NULL;
	spec->name = trimmed(start, parser->at);
	if (!*spec->name)
		return error__hint(syntax_error(parser, start, "a name is missing"),
				   "the name of a BPF file ends in .c or .o");
	if (*parser->at == '/')
		TRY(parse_terms(parser, spec));
	TRY(parse_modifiers(parser, parser->specs->nr - 1));
	spec->text = trimmed(start, parser->at);
	return NULL;
}

static struct error *parse_group(struct parser *parser, const char *brace)
{
	__autofree char *name = trimmed(parser->at, brace);
	size_t first = parser->specs->nr;

	parser->at = brace;
	do {
		parser->at++;
		TRY(parse_event(parser));
	} while (*parser->at == ',');
	if (*parser->at != '}')
		return syntax_error(parser, brace, "no '}' closes this group");
	parser->at++;
	for (size_t i = first; i < parser->specs->nr; i++) {
		parser->specs->v[i].group = first + 1;
		parser->specs->v[i].group_name = *name ? xstrdup(name) : NULL;
	}
	return parse_modifiers(parser, first);
}

struct error *event_specs__parse(struct event_specs *specs, const char *text)
{
	struct parser parser = { text, text, specs };

	for (;;) {
		const char *stop = parser.at + strcspn(parser.at, "{,/");
		bool is_group = *stop == '{' && !find_path_end(skip_blanks(parser.at));

		TRY(is_group ? parse_group(&parser, stop) : parse_event(&parser));
		if (!*parser.at)
			return NULL;
		if (*parser.at != ',')
			return syntax_error(&parser, parser.at, "no '{' opens this group");
		parser.at++;
	}
}

void event_specs__release(struct event_specs *specs)
{
	array__for_each(spec, specs) {
		array__for_each(term, &spec->terms) {
			free(term->key);
			free(term->value);
		}
		array__release(&spec->terms);
		free(spec->text);
		free(spec->option);
		free(spec->name);
		free(spec->modifiers);
		free(spec->group_name);
		free(spec->filter);
		free(spec->key);
	}
	array__release(specs);
}

bool event_spec__is_source(const struct event_spec *spec)
{
	return spec->is_file && strcasecmp(strrchr(spec->name, '.'), ".c") == 0;
}
