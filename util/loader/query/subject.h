/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_SUBJECT_H
#define PERF_BPF_LOADER_QUERY_SUBJECT_H

/* The probe or tracepoint that a query is about, and how the query gets its values from that. */

#include "probe/definition.h"
#include "probe/syntax/expr.h"

struct query_subject {
	struct probe_definition *definition;
	const struct probe_event *listed; /* what that gave before the query added to it */
	bool makes_samples; /* whose fields then include the variables that are tested */
	enum start_leaves start_leaves; /* of its values, for --outstanding */
};

/* A value of a query. Its argument is known only once the definition is resolved anew. */
struct query_value {
	u32 operand;          /* of its argument; or 0 if that is one of the listed ones */
	size_t listed;        /* and then its index */
	struct probe_arg arg; /* its text, type and style */
};

#define QUERY_VALUE(name) __cleanup(query_value__release) struct query_value name = { 0 }

void query_value__release(struct query_value *value);
size_t query_value__index(const struct query_value *value, const struct probe_event *event);

/* A pointer to char can be read as a number or as text, so how it is used decides. */
enum value_use {
	USE_NUMBER,
	USE_TEXT, /* unless it is a number by its type */
	USE_ANY,  /* text if it is a pointer to plain chars */
};

/* Finds what EXPR is, without adding it. *READ is the expression that gives that, to be deleted. */
struct error *query_subject__examine(const struct query_subject *subject, const struct expr *expr,
				     enum value_use use, struct query_value *value,
				     struct expr **read);
/* Adds what that has found. */
void query_subject__add(const struct query_subject *subject, const struct expr *read,
			struct query_value *value);
/* Both of those. */
struct error *query_subject__bind(const struct query_subject *subject, const struct expr *expr,
				  enum value_use use, struct query_value *value);

#endif
