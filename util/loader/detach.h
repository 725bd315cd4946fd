/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_DETACH_H
#define PERF_BPF_LOADER_DETACH_H

/*
 * Takes single programs off while the run goes on. One thread at a time, other than the run's, may
 * make these calls, between bpf_loader__attach() and bpf_loader__balance().
 */

#include "loader/bpf-loader.h"
#include "loader/model/hook-list.h"

/* Appends those on probes, tracepoints and links. Each stands for all the hooks of its event. */
void bpf_loader__list_hooks(const struct bpf_loader *loader, struct hook_list *hooks);
/* Whether OTHER is HOOK, or another part of its event. */
bool hook__stands_for(const struct hook *hook, const struct hook *other);
/* The event that perf.data lists for it; NULL for a link. */
struct evsel *hook__event(const struct hook *hook);
/* The event's name, or else the section's. */
const char *hook__label(const struct hook *hook);
/* The target's hits so far, or its entries or starts if those are more. */
u64 hook__hits(const struct hook *hook, const struct bpf_loader *loader);

/* Stops counting for HOOKS, and removes their probes. EVSELS are all the events of the run. */
void bpf_loader__detach(struct bpf_loader *loader, const struct hook_list *hooks,
			const struct evsel_list *evsels);

#endif
