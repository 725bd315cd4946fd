/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_EVENTS_H
#define PERF_BPF_LOADER_EVENTS_H

/* The perf events that stand for hooks. */

#include "loader/model/loader.h"

struct error *hook__add_events(const struct bpf_loader *loader, struct hook *hook,
			       struct evsel_list *evsels);
/* With the events open: tells the epilogue where its samples go. */
struct error *hook__connect(const struct hook *hook);

/* Whether the perf_event program PROGRAM is for the samples of EVSEL. */
bool program__samples_on(const struct program *program, const struct evsel *evsel);
/* Gives it a hook on each such event. */
struct error *program__bind_sampling(struct bpf_loader *loader, struct program *program,
				     const struct evsel_list *evsels);
/* Notes the tracepoints that have more than one event, and warns that they affect each other. */
void bpf_loader__find_shared(struct bpf_loader *loader, const struct evsel_list *evsels);

#endif
