// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/prog-term.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/near.h"
#include "loader/image/section.h"

#define FORMS "the forms are prog:GLOB=off, prog:GLOB=on and prog:GLOB.attach=PLACE"

struct prog_term {
	char *glob;
	bool is_on;
	const char *place; /* borrowed; NULL if the term turns programs on or off */
};

static void prog_term__release(struct prog_term *term)
{
	free(term->glob);
}

static struct error *parse(struct prog_term *parsed, const struct event_term *term)
{
	__autofree char *key = xstrdup(term->key + strlen(PROG_TERM_PREFIX));
	char *glob = text__trim(key), *field;

	if (*glob == '\'' || *glob == '"') {
		char quote = *glob++;

		field = strchr(glob, quote);
		if (!field)
			return error__new(EINVAL, "the quote is not closed");
		*field++ = '\0';
		field = text__trim(field);
		if (*field && *field != '.')
			return error__new(EINVAL, "'%s' cannot follow the quotes", field);
		field = *field ? field + 1 : NULL;
	} else {
		field = glob;
		strsep(&field, ".");
	}
	parsed->glob = xstrdup(text__trim(glob));
	if (!*parsed->glob)
		return error__new(EINVAL, "a program's name or a glob must follow 'prog:'");
	if (field && strcasecmp(text__trim(field), "attach") != 0)
		return error__new(EINVAL, "a program has no '%s' to set", field);
	if (!term->value || !*term->value)
		return error__new(EINVAL, "it needs a value after '='");
	if (field)
		parsed->place = term->value;
	else if (!text__to_bool(term->value, &parsed->is_on))
		return error__new(EINVAL, "a program is 'off' or 'on', not '%s'", term->value);
	return NULL;
}

/* A function's name has no slash, so a glob with one can only mean the section's. */
static const char *name_to_match(const struct prog_term *term, const struct image *image,
				 const struct image_program *program)
{
	const char *section = image->sections.v[program->section];

	return strchr(term->glob, '/') ? section + (section[0] == '?') : program->function;
}

/* An object's own loader may put a kprobe program on user code. Only such a place has a colon. */
static char *place_in(const char *kind, const char *place)
{
	const char *probe = text__ends_with(kind, "kprobe")    ? "probe" :
			    text__ends_with(kind, "kretprobe") ? "retprobe" :
								 NULL;

	if (!probe || !strchr(place, ':'))
		return xasprintf("%s/%s", kind, place);
	return xasprintf("%.*su%s/%s", (int)(strlen(kind) - strlen(probe) - 1), kind, probe, place);
}

/* Keeps the options and the kind of a name such as "scope=all;fentry/f", and replaces the rest. */
static struct error *set_place(struct image_program *program, const char *place)
{
	__cleanup(section__release) struct section section = { 0 };
	const char *name = program->section_name;
	const char *last = strrchr(name, strchr(name, '\n') ? '\n' : ';') ?: name;
	__autofree char *kind = xstrndup(name, last - name + strcspn(last, "/"));
	__autofree char *placed = place_in(kind, place);
	struct error *err = section__parse(&section, placed, NULL);

	if (!section.is_libbpf) {
		error__delete(err);
		return error__hint(
			error__new(EINVAL, "cannot attach program '%s' to '%s'", program->function,
				   place),
			"its section is '%s'; this is for libbpf's, such as kprobe/ and uprobe/",
			name);
	}
	TRY(error__wrap(err, "section '%s'", placed));
	free(program->section_name);
	program->section_name = take_ptr(placed);
	return NULL;
}

static struct error *no_match(const struct prog_term *term, const struct image *image)
{
	struct error *err = error__new(ENOENT, "no program matches '%s'", term->glob);
	NEAR_NAMES(near, term->glob);
	STRBUF(names);

	array__for_each(program, &image->programs) {
		near_names__offer(&near, name_to_match(term, image, program));
		strbuf__add_item(&names, ", ", name_to_match(term, image, program));
	}
	return error__hint(near_names__hint(&near, err), "the programs are: %s",
			   names.data ?: "none");
}

struct error *image__apply_prog_term(struct image *image, const struct event_term *term)
{
	__cleanup(prog_term__release) struct prog_term parsed = { 0 };
	struct error *err = parse(&parsed, term);
	bool has_match = false;

	if (err || !parsed.glob)
		return error__hint(err, FORMS);
	array__for_each(program, &image->programs) {
		if (fnmatch(parsed.glob, name_to_match(&parsed, image, program), 0) != 0)
			continue;
		has_match = true;
		if (parsed.place)
			TRY(set_place(program, parsed.place));
		else
			program->is_off = !parsed.is_on;
	}
	return has_match ? NULL : no_match(&parsed, image);
}
