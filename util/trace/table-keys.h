/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TABLE_KEYS_H
#define PERF_BPF_TRACE_TABLE_KEYS_H

/* In a table that is printed as text, a tracepoint's fields read as they do in its lines. */

#include "loader/shared/aggregate.h"
#include "run/sink.h"

/* Replaces those keys of the rows that are numbers, and that the print format of EVSEL shows. */
void table_keys__reword(struct aggregate *aggregate, const struct aggregate_opts *opts,
			const struct evsel *evsel, const struct sink *sink);

#endif
