/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_COMPILER_H
#define PERF_BPF_PROBE_EXPR_COMPILER_H

/* What the parts of the compiler share while they turn one expression into one site's fetch. */

#include "kernel/event-format.h"
#include "probe/binary/binary-set.h"
#include "probe/expr/operand.h"
#include "probe/site/binary-site.h"

/* The start of a span, as its end sees it. */
struct span_start {
	/*
	 * Has VALUE read there and kept until the end. Gives the number under which it is kept, and
	 * all of KEPT but its fetch.
	 */
	struct error *(*keep)(struct span_start *start, const struct expr *value, size_t *index,
			      struct operand *kept);
	/* Whether it has a field of that NAME or, with OR_VARIABLE, a variable. Only for --from. */
	bool (*has)(struct span_start *start, const char *name, bool or_variable);
};

struct expr_site {
	struct binary_set *binaries;
	struct binary *binary;             /* NULL at a tracepoint */
	const struct event_format *record; /* NULL anywhere else */
	const struct binary_site *site;
	bool at_return;
	struct span_start *starts[NR_SPAN_KINDS]; /* of the spans that end here; or NULL */
};

struct compiler {
	struct expr_site at;
	bool user_memory; /* pointers lead there, whatever the site */
	bool at_exit;     /* memory is read here, even through a pointer from a span's start */

	const struct expr *missing; /* the first leaf that cannot be read here; or NULL */
	bool is_unknown;            /* the error is only that nothing here has that leaf's name */
	const char *doubt;          /* as in struct source_value */
};

#endif
