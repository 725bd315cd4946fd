/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_BALANCE_H
#define PERF_BPF_LOADER_BALANCE_H

/* Accounts for the hits of each event at the end of a run. */

#include "event/evsel.h"
#include "loader/shared/hit-totals.h"

struct bpf_loader;
struct hook;

/*
 * False if no program decides on the samples of EVSEL, an event that perf.data lists. Otherwise
 * fills in TOTALS from KEPT, the number of its samples that were stored, and warns of anything that
 * the numbers alone do not say.
 */
bool bpf_loader__balance(struct bpf_loader *loader, const struct evsel *evsel, u64 kept,
			 struct hit_totals *totals);

/* The rest is for the loader itself. */

/* Notes what the end of the run is compared with: counts of kprobe hits, and probed files. */
void bpf_loader__start_counting(struct bpf_loader *loader);
/* Before HOOK is detached: the kernel still counts its hits when the program has gone. */
void bpf_loader__stop_counting(const struct bpf_loader *loader, struct hook *hook);
/* Warns of hits that programs which have no event of their own were not shown. */
void bpf_loader__report_links(const struct bpf_loader *loader);

#endif
