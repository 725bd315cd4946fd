/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_COMPILE_H
#define PERF_BPF_PROBE_EXPR_COMPILE_H

/*
 * From an expression to its fetch at one site. Types come from DWARF, from BTF or from a
 * tracepoint's format, and so may differ among the sites of one probe.
 *
 * Where a span ends, the expression is split. Each largest part that names only what the start has,
 * such as a parameter at a return, is read at the start and kept. The rest is computed here.
 */

#include "probe/expr/compiler.h"

struct compiled {
	struct operand value; /* its fetch is empty if it cannot be read at this site */
	bool is_unknown;      /* nothing here has the name of `missing`, so there is no type */
	const struct expr *missing; /* the leaf at fault; or NULL */
	const char *doubt;          /* as in struct source_value */
};

static inline void compiled__release(struct compiled *compiled)
{
	operand__release(&compiled->value);
}

/* EXPR has been bound: see probe/expr/names.h. Fails for a mistake, such as a misspelt member. */
struct error *expr__compile(const struct expr *expr, const struct expr_site *site,
			    struct compiled *result);

#endif
