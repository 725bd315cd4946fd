// SPDX-License-Identifier: GPL-2.0-only
#include "probe/source/line-query.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/foreign-file.h"
#include "dwarf/source-path.h"
#include "probe/source/statement.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define NR_NEAR_LINES 3

/* One function of the source, or one whole file. */
struct subject {
	char *path;
	char *identity; /* NULL for a file, like the rest */
	char *name;
	u32 decl_line;
	struct unit_numbers units;
};

DEFINE_ARRAY(subjects, struct subject);

static void subjects__release(struct subjects *subjects)
{
	array__for_each(subject, subjects) {
		free(subject->path);
		free(subject->identity);
		free(subject->name);
		array__release(&subject->units);
	}
	array__release(subjects);
}

static void add_function(struct debuginfo *info, struct instance *instance,
			 struct subjects *subjects)
{
	__autofree char *identity = match__identity(info, &instance->die);
	struct subject *subject = NULL;
	char *path;

	array__for_each(old, subjects)
		if (streq(old->identity, identity))
			subject = old;
	if (!subject) {
		path = debuginfo__path(info, &instance->die, DW_AT_decl_file);
		if (!path)
			return;
		subject = array__push(subjects);
		subject->path = path;
		subject->identity = take_ptr(identity);
		subject->name = match__full_name(&instance->die);
		subject->decl_line = die__number(&instance->die, DW_AT_decl_line, 0);
	}
	if (!subject->units.nr || subject->units.v[subject->units.nr - 1] != instance->unit)
		array__add(&subject->units, instance->unit);
}

static void add_files(struct debuginfo *info, const char *file, struct subjects *subjects)
{
	__cleanup(statement_search__release) struct statement_search search = {
		.file = file,
		.first_line = 1,
	};

	statement_search__run(&search, info);
	array__for_each(path, &search.paths)
		array__push(subjects)->path = xstrdup(*path);
}

bool line_query__has_file(struct debuginfo *info, const char *file)
{
	__cleanup(subjects__release) struct subjects subjects = { 0 };

	add_files(info, file, &subjects);
	return subjects.nr > 0;
}

/* Returns the last line that has any code. */
static u32 search_lines(struct debuginfo *info, const struct subject *subject, u32 first, u32 last,
			struct site_candidates *candidates, struct line_numbers *lines)
{
	__cleanup(statement_search__release) struct statement_search search = {
		.file = subject->path,
		.units = subject->identity ? &subject->units : NULL,
		.function = subject->identity,
		.first_line = max(first, 1U),
		.last_line = last,
		.candidates = candidates,
		.lines = lines,
	};

	statement_search__run(&search, info);
	return search.last_with_code;
}

static struct error *no_such_file(struct debuginfo *info, const char *file)
{
	NEAR_NAMES(near, source_path__base(file));

	statements__offer_files(info, &near);
	return debuginfo__hint_gaps(
		info, near_names__hint(&near, error__new(ENOENT, "no source file of '%s' is '%s'",
							 info->path, file)));
}

/* LINE is as the query counts. */
static struct error *no_code_at(struct debuginfo *info, const struct subject *subject, u32 line)
{
	const char *name = subject->name ?: source_path__base(subject->path);
	struct error *err = error__new(ENOENT, "no statement starts at %s:%u", name, line);
	__autoarray struct line_numbers lines = { 0 };
	size_t after = 0;
	STRBUF(near);

	search_lines(info, subject, subject->decl_line, UINT32_MAX, NULL, &lines);
	while (after < lines.nr && lines.v[after] - subject->decl_line < line)
		after++;
	for (size_t i = after - min(after, (size_t)NR_NEAR_LINES);
	     i < min(lines.nr, after + NR_NEAR_LINES); i++)
		strbuf__addf(&near, "%s%u", near.len ? ", " : "", lines.v[i] - subject->decl_line);
	return near.len ? error__hint(err, "the nearest lines that can be probed: %s", near.data) :
			  err;
}

static void drop_blanks(char *text)
{
	char *out = text;

	for (; *text; text++)
		if (!isspace((u8)*text))
			*out++ = *text;
	*out = 0;
}

/* As in perf, the pattern is a glob for the whole line, and blanks do not count. */
static struct error *find_pattern(struct debuginfo *info, const struct subject *subject,
				  const char *typed, struct site_candidates *candidates)
{
	__autoarray struct line_numbers lines = { 0 };
	__autofree char *pattern = xstrdup(typed);
	size_t next = 0;
	STRBUF(source);
	char *rest;

	TRY(error__wrap(foreign_file__read(NULL, subject->path, MAX_SOURCE_BYTES, &source),
			"a pattern needs the source"));
	drop_blanks(pattern);
	search_lines(info, subject, subject->decl_line, UINT32_MAX, NULL, &lines);
	rest = source.data;
	for (u32 number = 1; rest && next < lines.nr; number++) {
		char *line = strsep(&rest, "\n");

		if (number != lines.v[next])
			continue;
		next++;
		drop_blanks(line);
		if (!fnmatch(pattern, line, 0) || streq(pattern, line))
			search_lines(info, subject, number, number, candidates, NULL);
	}
	return NULL;
}

static struct error *find_file_line(struct debuginfo *info, const struct site_query *query,
				    struct site_candidates *candidates)
{
	__cleanup(statement_search__release) struct statement_search search = {
		.file = query->file,
		.first_line = max(query->line, 1U),
		.last_line = query->line,
		.candidates = candidates,
	};

	statement_search__run(&search, info);
	if (!search.paths.nr)
		return no_such_file(info, query->file);
	return candidates->nr ? NULL :
				no_code_at(info, &(struct subject){ .path = search.paths.v[0] },
					   query->line);
}

struct error *line_query__find(struct debuginfo *info, const struct site_query *query,
			       const struct instances *instances,
			       struct site_candidates *candidates)
{
	__cleanup(subjects__release) struct subjects subjects = { 0 };

	if (!instances && !query->pattern)
		return find_file_line(info, query, candidates);
	if (!instances)
		add_files(info, query->file, &subjects);
	for (size_t i = 0; instances && i < instances->nr; i++)
		add_function(info, &instances->v[i], &subjects);
	if (!subjects.nr)
		return instances ?
			       error__new(ENOENT, "the DWARF does not say where its source is") :
			       no_such_file(info, query->file);
	array__for_each(subject, &subjects) {
		u32 line = subject->decl_line + query->line;

		if (query->pattern)
			TRY(find_pattern(info, subject, query->pattern, candidates));
		else if (line >= query->line)
			search_lines(info, subject, line, line, candidates, NULL);
	}
	if (candidates->nr)
		return NULL;
	if (!query->pattern)
		return no_code_at(info, subjects.v, query->line);
	return error__hint(error__new(ENOENT, "no line of %s with a statement matches '%s'",
				      subjects.v->name ?: subjects.v->path, query->pattern),
			   "a pattern covers the whole line: put * before and after a part");
}

struct error *source_listings__find(struct debuginfo *info, const struct site_query *query,
				    struct source_listings *listings)
{
	__cleanup(subjects__release) struct subjects subjects = { 0 };
	__cleanup(matches__release) struct matches matches = { 0 };

	if (query->function || query->nr_entries)
		matches__find(&matches, info, site_query__function(query));
	else if (query->file)
		add_files(info, query->file, &subjects);
	array__for_each(instance, &matches.instances)
		add_function(info, instance, &subjects);
	array__for_each(subject, &subjects) {
		struct source_listing *listing = array__push(&listings->list);
		__autoarray struct line_numbers lines = { 0 };

		listing->last_line =
			search_lines(info, subject, subject->decl_line, UINT32_MAX, NULL, &lines);
		/* A function can be probed at its own line, even if that has no row. */
		if (subject->name && (!lines.nr || lines.v[0] != subject->decl_line))
			array__add(&listing->lines, subject->decl_line);
		array__for_each(line, &lines)
			array__add(&listing->lines, *line);
		listing->function = take_ptr(subject->name);
		listing->path = take_ptr(subject->path);
		listing->first_line = max(subject->decl_line, 1U);
		listing->last_line = max(listing->last_line, listing->first_line);
	}
	return NULL;
}

void source_listings__release(struct source_listings *listings)
{
	array__for_each(listing, &listings->list) {
		free(listing->function);
		free(listing->path);
		array__release(&listing->lines);
	}
	array__release(&listings->list);
}
