/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OUTPUT_OUTSTANDING_H
#define PERF_BPF_LOADER_OUTPUT_OUTSTANDING_H

/*
 * The spans that are open, for --outstanding: see loader/query/open-query.h. Once the gate has been
 * closed, they and their ages are those of that moment.
 */

#include "base/error.h"
#include "loader/shared/open-span.h"

struct bpf_loader;

/* SPANS last for the call, and it may sort them. */
typedef void open_spans_fn(struct open_spans *spans, void *arg);

/* Calls FN for each event, in the order of the command line. */
struct error *bpf_loader__read_open(const struct bpf_loader *loader, open_spans_fn *fn, void *arg);
/* The same as tables, with a row for each span. See bpf_loader__read_tables(). */
struct error *bpf_loader__count_open(const struct bpf_loader *loader,
				     struct aggregates *aggregates);

#endif
