/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SPAN_KEYS_H
#define PERF_BPF_PROBE_SPAN_KEYS_H

/* The key of a span: each side's expressions for it, and how their values are compared. */

#include "probe/span/sides.h"

/* Gives each side its `key_texts`. One without a key takes that of a neighbour. */
struct error *probe_span__split_keys(struct probe_span *span);
/* Once each side has an event: adds the keys to the definitions, and sets the span's `key`. */
struct error *probe_span__bind_keys(struct probe_span *span);
/* Once the events are final: finds the keys among their arguments. */
struct error *probe_span__find_keys(struct probe_span *span);

#endif
