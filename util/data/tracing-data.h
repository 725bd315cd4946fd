/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_TRACING_DATA_H
#define PERF_BPF_DATA_TRACING_DATA_H

/* The section of perf.data that tells readers the fields of each tracepoint and probe. */

#include "base/strbuf.h"
#include "event/evsel.h"

bool tracing_data__is_needed(const struct evsel_list *evsels);
/* EVSELS includes those that are part of another: a sample names its format by number. */
struct error *tracing_data__encode(const struct evsel_list *evsels, struct strbuf *out);

#endif
