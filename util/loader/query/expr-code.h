/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_EXPR_CODE_H
#define PERF_BPF_LOADER_QUERY_EXPR_CODE_H

/* A filter as BPF code. */

#include "loader/query/field.h"
#include "loader/query/parse.h"
#include "loader/shared/state.h"

struct filter_env {
	const struct filter *filter;
	/* These have an entry for each node. */
	const struct field *fields;
	const int *glob_fds; /* maps that hold a glob's `accepts` */

	const struct by_name *by_name;
	const struct state *state;
	u32 counters;
};

/* Whether the test makes sense for its field. */
struct error *filter__check_test(const struct filter *filter, const struct filter_node *node,
				 const struct field *field);
/* Falls through for a hit that the filter keeps. A test of what cannot be read is false. */
void emit_filter(struct insns *code, const struct filter_env *env, struct label *dropped);

#endif
