/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SPAN_KEPT_H
#define PERF_BPF_PROBE_SPAN_KEPT_H

/* The values that the ends of a span want from its starts. */

#include "probe/span/sides.h"

/* Before a name, this asks for the start's value of that name. */
#define SPAN_FROM_PREFIX "from_"

/* Lets the compiler of the ends' expressions ask the starts. */
void probe_span__init_start(struct probe_span *span);
/* Once the ends are final: fills `kept` with the values that they use, and resolves the starts. */
struct error *probe_span__keep_values(struct probe_span *span);

#endif
