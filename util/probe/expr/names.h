/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_NAMES_H
#define PERF_BPF_PROBE_EXPR_NAMES_H

/*
 * Decides what the bare names of an expression mean, once for all of a probe's sites: a variable, a
 * field that the probe lists, a value from the start of a span, or one of the task's.
 */

#include "probe/expr/compiler.h"

/* One of the probe's fields. */
struct named_value {
	const char *name, *text;
	const struct expr *value; /* bound */
};

DEFINE_ARRAY(named_values, struct named_value);

struct name_scope {
	struct expr_site at; /* without a site */
	const struct binary_sites *sites;
	struct named_values fields;
};

static inline void name_scope__release(struct name_scope *scope)
{
	array__release(&scope->fields);
}

/* The field that has this name or, failing that, was written as TEXT; or NULL. */
const struct named_value *named_values__find(const struct named_values *fields, const char *text);

/* Whether some site has a variable, or the tracepoint a field, of that name. */
bool name_scope__has_variable(const struct name_scope *scope, const char *name);

/*
 * Returns a copy in which each name of a field is replaced by that field's value. With
 * PREFERS_FIELDS, a field hides a variable of its name.
 */
struct expr *expr__bind(const struct expr *expr, const struct name_scope *scope,
			bool prefers_fields);
/* For one that has been bound: whether it needs anything from the start of that span. */
bool expr__needs_start(const struct expr *expr, enum span_kind kind);

#endif
