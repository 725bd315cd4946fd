// SPDX-License-Identifier: GPL-2.0-only
/* -L: source, with numbers on the lines that can be probed. */
#include <ctype.h>

#include "base/foreign-file.h"
#include "base/log.h"
#include "dwarf/source-path.h"
#include "probe/binary/binary-set.h"
#include "probe/binary/find-symbol.h"
#include "probe/binary/ifunc.h"
#include "probe/list/list.h"
#include "probe/list/output.h"
#include "probe/resolver.h"
#include "probe/site/missing.h"
#include "probe/source/line-query.h"

#define MAX_SOURCE_SIZE (64U << 20)
#define TAB_WIDTH 8

/* Counted from a function's first line, or from the top of a file. */
struct line_range {
	u64 first, last;
};

/* Cuts ":FIRST", ":FIRST-LAST" or ":FIRST+COUNT" off the end of TEXT. */
static struct error *cut_range(char *text, struct line_range *range)
{
	char *colon = strrchr(text, ':'), *rest;
	u64 number;

	*range = (struct line_range){ 0, UINT32_MAX };
	if (!colon || !isdigit((u8)colon[1]))
		return NULL;
	*colon = '\0';
	range->first = strtoull(colon + 1, &rest, 10);
	if (*rest &&
	    (!strchr("+-", *rest) || !text__to_u64(rest + 1, &number) || number > UINT32_MAX))
		return error__new(EINVAL, "'%s' is not FIRST, FIRST-LAST or FIRST+COUNT",
				  colon + 1);
	if (*rest)
		range->last = *rest == '-' ? number : range->first + number - 1;
	if (range->last < range->first || (*rest == '+' && !number))
		return error__new(EINVAL, "the range '%s' has no lines", colon + 1);
	return NULL;
}

static bool read_source(const char *path, struct strbuf *text)
{
	__cleanup(error__deletep) struct error *err =
		foreign_file__read(NULL, path, MAX_SOURCE_SIZE, text);

	if (err)
		strbuf__release(text);
	return !err;
}

/* Under DIR, the recorded path is tried with fewer and fewer of its leading directories. */
static void find_source(const char *path, const char *dir, struct strbuf *text)
{
	for (const char *tail = path; dir && *tail; tail = strchrnul(tail + 1, '/')) {
		__autofree char *moved = xasprintf("%s/%s", dir, tail);

		if (read_source(moved, text))
			return;
	}
	if (!read_source(path, text))
		pr_warning(
			"cannot read '%s', so only line numbers are shown; -s says where the source is",
			path);
}

static char *expand_tabs(const char *line)
{
	STRBUF(out);

	for (; *line; line++) {
		if (*line == '\t')
			strbuf__addf(&out, "%*s", (int)(TAB_WIDTH - out.len % TAB_WIDTH), "");
		else if (*line != '\r' || line[1])
			strbuf__addch(&out, *line);
	}
	return strbuf__detach(&out);
}

/* LINES is NULL for the form that people read. TEXT is NULL without the source. */
static void show_line(struct json_object *lines, u32 number, u32 origin, bool can_probe,
		      const char *text)
{
	__autofree char *shown = text ? expand_tabs(text) : NULL;
	struct json_object *object;

	if (!lines) {
		if (can_probe)
			list__print("%7u  %s", number - origin, shown ?: "");
		else
			list__print("%*s%s", shown && *shown ? 9 : 0, "", shown ?: "");
		return;
	}
	object = json__push_object(lines);
	json__set_int(object, "line", number);
	json__set_int(object, "offset", number - origin);
	json__set_bool(object, "probe", can_probe);
	json__set_text(object, "text", shown);
}

static void show_listing(const struct list_opts *opts, const struct source_listing *listing,
			 struct line_range range, struct json_object *all)
{
	u32 origin = listing->function ? listing->first_line : 0;
	u64 first = origin + range.first, last = origin + range.last;
	struct json_object *lines = NULL, *object;
	char *rest, *line;
	size_t next = 0;
	STRBUF(text);

	if (listing->function)
		last = min(last, (u64)listing->last_line);
	find_source(listing->path, opts->source_dir, &text);
	if (opts->json) {
		object = json__push_object(all);
		json__set_text(object, "function", listing->function);
		json__set_text(object, "path", listing->path);
		lines = json__add_array(object, "lines");
	} else {
		list__print("<%s%s%s:%u>", listing->function ?: "", listing->function ? "@" : "",
			    listing->path, (u32)range.first);
	}

	rest = text.data;
	if (text__after(rest ?: "", "\xef\xbb\xbf"))
		rest += 3;
	for (u32 number = 1; number <= last && (line = strsep(&rest, "\n")) && (rest || *line);
	     number++) {
		bool can_probe = next < listing->lines.nr && listing->lines.v[next] == number;

		next += can_probe;
		if (number >= first)
			show_line(lines, number, origin, can_probe, line);
	}
	for (; next < listing->lines.nr && listing->lines.v[next] <= last; next++) {
		if (listing->lines.v[next] >= first)
			show_line(lines, listing->lines.v[next], origin, true, NULL);
	}
}

static struct error *find_listings(struct binary *binary, const struct point_spec *point,
				   struct source_listings *listings)
{
	struct symbol_query wanted = { .name = point->function, .version = point->version };
	struct site_query query = { .function = point->version ? NULL : point->function,
				    .file = point->file };
	struct debuginfo *info = binary__debuginfo(binary);
	__autoarray struct symbol_matches matches = { 0 };
	__autoarray struct addr_list entries = { 0 };

	if (!info)
		return binary__hint_dwarf(binary,
					  error__new(ENODATA, "only DWARF can give source lines"));
	if (point->function)
		symbol_matches__find(binary->symtab, &wanted, &matches);
	array__for_each(match, &matches) {
		if (match->symbol->kind == SYMBOL_IFUNC)
			error__warn(ifunc__find_targets(binary, match->symbol, &entries));
		else
			array__add(&entries, match->symbol->addr);
	}
	query.entries = entries.v;
	query.nr_entries = entries.nr;
	TRY(source_listings__find(info, &query, listings));
	if (!listings->list.nr && matches.nr && !point->file)
		return binary__hint_dwarf(
			binary, error__new(ENODATA, "there is no DWARF for '%s'", point->function));
	return listings->list.nr ? NULL : missing__explain(binary, point);
}

struct error *probe_list__lines(const struct list_opts *opts, const char *text)
{
	__cleanup(source_listings__release) struct source_listings listings = { 0 };
	__cleanup(point_spec__release) struct point_spec point = { 0 };
	__autofree char *copy = xstrdup(text);
	JSON(all, json_object_new_array());
	struct line_range range;
	struct binary *binary;

	TRY(cut_range(copy, &range));
	TRY(point_spec__parse(text__trim(copy), &point));
	if (!point_spec__is_function(&point) || point.is_return || point.items.nr)
		return error__new(
			EINVAL,
			"-L takes FUNCTION[@FILE] or FILE, and then perhaps :FIRST-LAST or :FIRST+COUNT");
	if (!point.file && source_path__has_source_suffix(point.function))
		point.file = take_ptr(point.function);
	TRY(binary_set__get(probe_resolver__binaries(opts->resolver), opts->target.exec,
			    opts->target.module, &binary));
	TRY(find_listings(binary, &point, &listings));
	array__for_each(listing, &listings.list)
		show_listing(opts, listing, range, all);
	if (opts->json)
		list__print_json(all);
	return NULL;
}
