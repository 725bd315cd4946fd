/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SPAN_SPAN_H
#define PERF_BPF_PROBE_SPAN_SPAN_H

/*
 * The definitions of a span's starts and ends, resolved together. The calls come in this order:
 *
 *   new
 *   add_side   for each, the starts first
 *   list       gives each side an event, and each end the fields of the whole span. A filter, a
 *              table or a program can then add what it needs to any of the definitions
 *   finish     has the starts keep what the ends have come to use, and resolves all sides anew
 */

#include "probe/span/request.h"

struct probe_span;

/* A table makes no samples, and so needs no fields. A query is a span without a C program. */
struct probe_span *probe_span__new(bool makes_samples, bool is_query);
void probe_span__delete(struct probe_span *span);
DEFINE_CLEANUP(probe_span__delete, struct probe_span)

/* What REQUEST points to must outlive SPAN, and its definition cannot be resolved after that. */
void probe_span__add_side(struct probe_span *span, const struct side_request *request);
struct error *probe_span__list(struct probe_span *span);
/* After the list: appends the names that the starts give their fields; or, if none, their keys. */
void probe_span__list_start_values(const struct probe_span *span, struct strlist *texts);
/* Before the finish: gives the ends events with what has been added so far. */
struct error *probe_span__update_ends(struct probe_span *span);
/* The caller owns *KEPT, whose arguments are the values that a start keeps. */
struct error *probe_span__finish(struct probe_span *span, struct span_key *key,
				 struct probe_event **kept);
/* After a failure: the number of the side at fault, or else that of the first end. */
size_t probe_span__failed_side(const struct probe_span *span);

#endif
