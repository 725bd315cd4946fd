/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_SPEC_ARG_H
#define PERF_BPF_PROBE_SYNTAX_SPEC_ARG_H

/* One argument of a probe definition, parsed: [NAME=]EXPRESSION. */

#include "probe/syntax/expr.h"

/* The kernel's limit. */
#define PROBE_ARG_NAME_MAX 32
/* The `operand` of a value that is resolved only to learn its type, and may never be read. */
#define OPERAND_ON_TRIAL UINT32_MAX

struct arg_spec {
	char *text;
	char *name; /* NAME=, or NULL */
	struct expr *value;
	/*
	 * Not 0 for what a filter, a key or a table has added. In those, a name means one of the
	 * listed fields sooner than a variable. The argument that it becomes has the same number.
	 */
	u32 operand;
	bool is_hidden; /* it is no field of the samples */
};

DEFINE_ARRAY(arg_specs, struct arg_spec);

/* ARG starts zeroed, and is to be released even after a failure. */
struct error *arg_spec__parse(const char *text, struct arg_spec *arg);
struct arg_spec arg_spec__copy(const struct arg_spec *arg);
void arg_spec__release(struct arg_spec *arg);
void arg_specs__release(struct arg_specs *args);

/* Whether it is $params or $vars. */
static inline bool arg_spec__is_list(const struct arg_spec *arg)
{
	return expr__is_leaf(arg->value, ARG_PARAMS) || expr__is_leaf(arg->value, ARG_VARS);
}

#endif
