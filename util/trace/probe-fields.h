/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_PROBE_FIELDS_H
#define PERF_BPF_TRACE_PROBE_FIELDS_H

/* The fields of a probe's sample. */

#include "event/sample.h"
#include "loader/shared/format.h"
#include "print/value.h"
#include "trace/tracepoint-fields.h"

struct probe_fields {
	struct format_reader reader;
	bool has_ranks;
	/* By address, if they are in more than one function; "func" then comes first. */
	ARRAY(struct site_name) sites;
	struct field_printers printers; /* one for each field */
};

void probe_fields__init(struct probe_fields *fields, const struct probe_event *probe, bool has_mask,
			struct symbolizer *symbolizer);
void probe_fields__release(struct probe_fields *fields);
/* SYMBOLIZER is needed only if there are sites or symbols. */
void probe_fields__print(const struct probe_fields *fields, const struct sample *sample,
			 struct symbolizer *symbolizer, bool json, struct strbuf *out);
/* DATA is NULL if it could not be read. OWN is that of field_printer__new() for ARG. */
void print__field(const struct value_printer *printer, const char *name,
		  const struct probe_arg *arg, struct field_printer *own, const void *data,
		  u32 size);

#endif
