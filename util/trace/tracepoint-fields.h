/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TRACEPOINT_FIELDS_H
#define PERF_BPF_TRACE_TRACEPOINT_FIELDS_H

/* The fields of the kernel's own tracepoints. */

#include "event/sample.h"
#include "print/symbolizer.h"
#include "probe/model/probe-event.h"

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

/* Shows one field of a tracepoint as its print format does: "8,16", "kfree+0x12", "R+". */
struct field_printer;

/* NULL if ARG is no such field, or if the format has nothing better for it than a number. */
struct field_printer *field_printer__new(const struct probe_arg *arg,
					 struct symbolizer *symbolizer);
void field_printer__delete(struct field_printer *printer);
/*
 * DATA has the field's bytes, or at least the low ones. False, with nothing added, if the format
 * shows that value as nothing.
 */
bool field_printer__print(struct field_printer *printer, const void *data, size_t size,
			  struct strbuf *out);

DEFINE_ARRAY(field_printers, struct field_printer *);

void field_printers__release(struct field_printers *printers);

#endif
