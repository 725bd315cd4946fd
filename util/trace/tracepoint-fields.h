/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TRACEPOINT_FIELDS_H
#define PERF_BPF_TRACE_TRACEPOINT_FIELDS_H

/* The fields of the kernel's own tracepoints. */

#include "event/sample.h"
#include "print/symbolizer.h"

struct tracepoint_formats;
struct tep_event;

/* Reads the format of EVSEL into *FORMATS, which is made on first use. */
struct error *tracepoint_formats__add(struct tracepoint_formats **formats,
				      const struct evsel *evsel, struct symbolizer *symbolizer,
				      struct tep_event **event);
void tracepoint_formats__delete(struct tracepoint_formats *formats);
/* As text, in the kernel's own words, except for system calls; in JSON, field by field. */
void tracepoint_formats__print(struct tracepoint_formats *formats, struct tep_event *event,
			       const struct sample *sample, bool json, struct strbuf *out);

#endif
