/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_LOOKUP_H
#define PERF_BPF_EVENT_LOOKUP_H

/* What an event's name means on this machine. */

#include "base/text.h"
#include "event/evsel.h"
#include "event/sampling.h"
#include "event/spec.h"

/*
 * Appends the events that SPEC names, several for a tracepoint glob, configured by DEFAULTS and
 * then by its own terms and modifiers. SPEC is not a file.
 */
struct error *event_spec__resolve(const struct event_spec *spec, const struct sampling *defaults,
				  struct evsel_list *evsels);
/* Appends cycles, or cpu-clock where the machine has no counters. */
struct error *event__resolve_default(const struct sampling *defaults, struct evsel_list *evsels);
/* Appends the names of the generic events of this PERF_TYPE_* that the machine has. */
void event__list_named(u32 type, struct strlist *names);

#endif
