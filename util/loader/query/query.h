/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_QUERY_H
#define PERF_BPF_LOADER_QUERY_QUERY_H

/*
 * A query is what a one-line probe has in place of a program: a filter, and perhaps an aggregate.
 * We generate its code. One with only an aggregate can also count the hits that a program keeps.
 * The calls come in this order:
 *
 *   new            parses the expressions
 *   bind           for each hook, since a name can have another type on each tracepoint. It adds
 *                  what it needs to the hook's definition, which is then resolved anew
 *   set_event      with the result of that
 *   create_maps    for each hook
 *   add_to, emit   for each bundle
 */

#include "loader/query/aggregate-map.h"
#include "loader/query/filter-code.h"
#include "loader/query/open-query.h"

struct query {
	const char *filter_text; /* borrowed; or NULL */
	struct expr *filter;     /* or NULL */

	enum aggregate_kind kind;
	bool is_of_span;                   /* whose fields are only those that are listed */
	const struct aggregate_opts *opts; /* borrowed */
	struct expr *value;                /* unless it is a count */
	ARRAY(struct expr *) keys;

	struct glob_maps globs; /* which all its hooks share */
};

/* A query as it applies to one hook. */
struct bound_query {
	struct query *query;
	struct filter *filter;      /* or NULL */
	struct aggregate_map table; /* its kind is AGGREGATE_NONE if the hits become samples */
	bool *is_tested;            /* for each argument of the event */

	/* For an end under --outstanding, which keeps no hit. */
	bool keeps_none;
	bool filter_chooses;     /* which hits are ends; otherwise, which open spans are reported */
	struct open_query *open; /* NULL if another end of its span reports */
};

/* FILTER may be NULL. It and AGGREGATE must outlive the query. */
struct error *query__new(const char *filter, const struct aggregate_opts *aggregate,
			 struct query **query);
void query__delete(struct query *query);

/* LISTED is the event that DEFINITION gives so far. */
struct error *query__bind(struct query *query, struct probe_definition *definition,
			  const struct probe_event *listed, struct bound_query **bound);
/* What an end under --outstanding does. */
struct open_role {
	enum span_kind kind;
	bool reports, filter_chooses;
	const struct strlist *fields; /* for lines; see open_query__bind() */
};

struct error *query__bind_open(struct query *query, struct probe_definition *definition,
			       const struct probe_event *listed, const struct open_role *role,
			       struct bound_query **bound);
struct error *bound_query__set_event(struct bound_query *bound, const struct probe_event *event);
/* For a query with `open`. WRAPPING is that of its own hook, and STORE has the open spans. */
struct error *bound_query__load_reader(struct bound_query *bound, const struct wrapping *wrapping,
				       const struct span_store *store);
void bound_query__delete(struct bound_query *bound);
struct error *bound_query__create_maps(struct bound_query *bound);

/* Gives WRAPPING, whose probe is the event, what the query has for the code around the body. */
void bound_query__add_to(const struct bound_query *bound, bool is_body, struct wrapping *wrapping);
/* Emits that body, which returns 1 for a hit that the filter keeps. */
void bound_query__emit(const struct bound_query *bound, const struct wrapping *wrapping,
		       struct insns *code);

#endif
