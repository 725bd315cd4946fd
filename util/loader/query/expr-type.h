/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_EXPR_TYPE_H
#define PERF_BPF_LOADER_QUERY_EXPR_TYPE_H

/* Binds an expression to a probe or a tracepoint: finds its fields, and checks their use. */

#include "loader/query/expr.h"

/* Where the names of fields are looked up. The task's own fields come last. */
struct field_scope {
	const char *event;               /* its name, for messages */
	const struct probe_event *probe; /* NULL for a tracepoint */
	const char *tracepoint_format;   /* the text of its format file */
	struct by_name *args;            /* gains a word for each of the probe's arguments in use */
};

struct error *expr__bind_value(struct expr *value, const struct field_scope *scope);
/* On failure, *AT is the offset in the filter's text of what is at fault. */
struct error *expr__bind_condition(struct expr *condition, const struct field_scope *scope,
				   size_t *at);

#endif
