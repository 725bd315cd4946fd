/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_EVENTS_H
#define PERF_BPF_RUN_EVENTS_H

/* From the -e options to the events of a run. */

#include "run/options.h"
#include "unwind/tail-slots.h"

/* Opens and resolves the BPF files, and checks the other events. Changes nothing. */
struct error *run_events__resolve(struct run_opts *opts, struct bpf_loader *loader);
/* The same events as text, for a dry run. */
struct error *run_events__describe(const struct run_opts *opts, const struct bpf_loader *loader,
				   struct strbuf *out);
/* Once the loader has loaded: fills EVLIST, in the order of the command line. */
struct error *run_events__add(const struct run_opts *opts, struct bpf_loader *loader,
			      struct evlist *evlist);

/* Appends the slots through which the programs of EVSELS pass their kept hits to the unwinder. */
void run_events__list_slots(const struct bpf_loader *loader, const struct evsel_list *evsels,
			    struct tail_slots *slots);

#endif
