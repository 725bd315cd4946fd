/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_LINES_H
#define PERF_BPF_TRACE_LINES_H

/* One sample as one line, with its stack below; or as one JSON object. */

#include "loader/inspect.h"
#include "print/symbolizer.h"
#include "trace/tasks.h"
#include "trace/times.h"

struct lines {
	bool json;
	struct times times;
	struct symbolizer *symbolizer;
	struct tasks tasks;

	ARRAY(struct line_format) formats; /* for each event that is shown */
	struct tracepoint_formats *tracepoints;
	struct strbuf below;
};

/* Without the group that all probes are in. */
const char *short_event_name(const struct evsel *evsel);

/* Set `json`, `times` and `symbolizer` first. */
struct error *lines__add_event(struct lines *lines, const struct evsel *evsel,
			       const struct bpf_loader *loader);
/* False if the symbolizer will only be asked about the kernel. */
bool lines__need_mappings(const struct lines *lines);
void lines__print(struct lines *lines, const struct sample *sample, const struct evsel *evsel,
		  struct strbuf *out);
void lines__release(struct lines *lines);

#endif
