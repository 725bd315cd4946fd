/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_ARGS_H
#define PERF_BPF_PROBE_EXPR_ARGS_H

/* A definition's arguments over all of its sites: their types and their fetches. */

#include "probe/expr/compiler.h"
#include "probe/syntax/spec.h"

struct args_query {
	const struct probe_spec *spec;
	const struct arg_specs *list; /* see probe/expr/arg-list.h */
	struct expr_site at;          /* without a site, or a start for its call */
	const struct binary_sites *sites, *entries;
	struct operand *last; /* gets the source type of the last argument; or NULL */
};

/* EVENT has one site for each of `sites`, in order; its entry, if any, one for each of `entries`.
 */
struct error *probe_args__resolve(const struct args_query *query, struct probe_event *event);

#endif
