/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SPAN_FIELDS_H
#define PERF_BPF_PROBE_SPAN_FIELDS_H

/* The fields of a span's event: the start's, the end's, which end it was, and the duration. */

#include "probe/span/sides.h"

/* Adds them to the ends' definitions, and gives every side an event. */
struct error *probe_span__list_fields(struct probe_span *span);
/* Gives the values of the field `end` their names, in the events as they are. */
void probe_span__name_ends(const struct probe_span *span);
/* Once the ends' events are final: gives all of them the same fields, in that order. */
struct error *probe_span__unite_fields(struct probe_span *span);

#endif
