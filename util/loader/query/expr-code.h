/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_EXPR_CODE_H
#define PERF_BPF_LOADER_QUERY_EXPR_CODE_H

/* The BPF code of an expression that has been bound. Its registers are in loader/query/field.h. */

#include "loader/query/expr.h"
#include "loader/query/glob.h"
#include "loader/shared/state.h"

/* A test looks at no more of a string than this. */
#define EXPR_MAX_TEXT 1024

/* What the code of a query needs to know about the hook and the bundle that it is for. */
struct query_env {
	const struct by_name *args;
	const struct fetch_env *fetch; /* its probe is NULL for a tracepoint */
	u32 bundle;                    /* its index among those of the hook */
	const struct state *state;
	u32 counters;
	const struct glob_maps *globs;
	int weights_fd; /* for a sum by stack: see bpf_loader__weights_fd() */
};

/* Leaves the number, or the address of the text, in FIELD_VALUE; or jumps to FAILED. Uses R9. */
void emit_value(struct insns *code, const struct query_env *env, const struct expr *value,
		struct label *failed);
/* Falls through if CONDITION holds. A test of a value that cannot be read is false. */
void emit_condition(struct insns *code, const struct query_env *env, const struct expr *condition,
		    struct label *if_false);

#endif
