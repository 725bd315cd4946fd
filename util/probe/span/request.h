/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SPAN_REQUEST_H
#define PERF_BPF_PROBE_SPAN_REQUEST_H

#include "probe/definition.h"
#include "probe/model/span-key.h"

/* A probe or one tracepoint, at which a span starts or ends. */
struct side_request {
	bool is_end;
	const char *key_text; /* or NULL */
	const void *origin;   /* the same for the tracepoints of one glob or list */
	struct probe_definition *definition;
	/* Where the results go. Each step replaces the event. */
	struct probe_event **event;
	struct span_args *args;
};

#endif
