/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_SPEC_POINT_H
#define PERF_BPF_PROBE_SYNTAX_SPEC_POINT_H

/* The point of a definition: one place in the source, or a list of them. Text only. */

#include "base/error.h"
#include "base/text.h"

struct point_spec {
	char *text;
	char *function; /* a name or a glob; NULL for FILE:LINE, an address or a marker */
	char *version;  /* FUNC@VERSION, or NULL */
	char *file;
	char *pattern;
	char *provider, *marker; /* %PROVIDER:NAME; either may be a glob */
	u64 offset, address;
	u32 line;
	bool has_offset, has_address, has_line, is_return;

	/*
	 * A list. Of the members above it has only `text`, `is_return`, which all its items share,
	 * and the `marker` of the first item, since either all or none are markers.
	 */
	ARRAY(struct point_spec) items;
	struct strlist excluded; /* names or globs: of functions, or PROVIDER:NAME */
};

/* The items of a list, or else the point itself. */
static inline const struct point_spec *point_spec__first(const struct point_spec *point)
{
	return point->items.nr ? point->items.v : point;
}

#define point_spec__for_each(item, point)                              \
	for (const struct point_spec *item = point_spec__first(point); \
	     item < point_spec__first(point) + ((point)->items.nr ?: 1); item++)

/* POINT starts zeroed, and is to be released even after a failure. */
struct error *point_spec__parse(const char *text, struct point_spec *point);
/* Whether it is the entry or the return of functions, and no place within. */
bool point_spec__is_function(const struct point_spec *point);
void point_spec__release(struct point_spec *point);

/*
 * The first of STOPS in TEXT that is not part of a name, or else the end. A name may hold anything
 * after a backslash, in double quotes or in brackets, as well as "::" and C++'s operators.
 */
const char *point_text__find(const char *text, const char *stops);
/* Where the point that TEXT starts with ends, and the arguments begin. */
const char *point_text__end(const char *text);
/* Adds what stands between the commas of a list of names, trimmed. An item may be empty. */
void point_text__split(const char *text, struct strlist *items);

#endif
