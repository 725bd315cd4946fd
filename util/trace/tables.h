/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TABLES_H
#define PERF_BPF_TRACE_TABLES_H

/* What --count, --sum and --hist have counted in the kernel, as tables and bars or as JSON. */

#include "base/strbuf.h"
#include "loader/shared/aggregate.h"

/* Sorts and merges the rows of AGGREGATE. In JSON, each object begins with TITLE's members. */
void tables__print(struct aggregate *aggregate, const struct aggregate_opts *opts,
		   const char *title, bool json, struct strbuf *out);

#endif
