/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TABLES_H
#define PERF_BPF_TRACE_TABLES_H

/* What has been counted in the kernel, as tables and bars or as JSON. */

#include "loader/shared/aggregate.h"
#include "print/symbolizer.h"

struct tables_opts {
	const struct aggregate_opts *aggregate;
	struct symbolizer *symbolizer;
	bool json;
	bool is_final;
	bool follows_text; /* so a blank line comes before the first table too */
	/* In JSON, the members that each object starts with; in text, the end of each title. */
	const char *when;
};

void tables__print(const struct aggregates *aggregates, const struct tables_opts *opts,
		   struct strbuf *out);

#endif
