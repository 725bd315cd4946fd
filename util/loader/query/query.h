/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_QUERY_H
#define PERF_BPF_LOADER_QUERY_QUERY_H

/*
 * A query is what a one-line probe has in place of a program: a filter, and perhaps an aggregate.
 * We generate its code. The calls come in this order:
 *
 *   new              parses the expressions
 *   add_variables    asks the probe layer for the variables in them; see loader/query/variables.h
 *   bind             for each hook, since a name can have another type on each tracepoint
 *   create_maps      for each hook
 *   emit             for each bundle
 */

#include "loader/query/aggregate-map.h"
#include "loader/query/expr-type.h"

struct query {
	const char *filter_text; /* borrowed; or NULL */
	struct expr *filter;     /* or NULL */

	enum aggregate_kind kind;
	bool by_stack;
	struct expr *value; /* of a sum or a histogram; or NULL */
	ARRAY(struct expr *) keys;

	struct glob_maps globs; /* which all its hooks share */
};

/* A query as it applies to one hook. */
struct bound_query {
	struct query *query;
	struct expr *filter;        /* or NULL */
	struct aggregate_map table; /* its kind is AGGREGATE_NONE if the hits become samples */
};

/* FILTER may be NULL, and must outlive the query. */
struct error *query__new(const char *filter, const struct aggregate_opts *aggregate,
			 struct query **query);
void query__delete(struct query *query);

struct error *query__bind(struct query *query, const struct field_scope *scope,
			  struct bound_query **bound);
void bound_query__delete(struct bound_query *bound);
struct error *bound_query__create_maps(struct bound_query *bound);

/*
 * Emits a main function that takes the context, and a pointer to ENV's `args` if there are any. It
 * returns 1 for a hit that the filter keeps, after counting it if there is a table.
 */
void bound_query__emit(const struct bound_query *bound, const struct query_env *env,
		       struct insns *code);

#endif
