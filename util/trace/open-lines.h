/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_OPEN_LINES_H
#define PERF_BPF_TRACE_OPEN_LINES_H

/* --outstanding without a table: each open span as a line or a JSON object, the oldest first. */

#include "loader/output/outstanding.h"
#include "trace/lines.h"
#include "trace/tables.h"

/* OPTS are those that a table would have. */
struct error *open_lines__print(const struct bpf_loader *loader, struct lines *lines,
				const struct tables_opts *opts, struct strbuf *out);

#endif
