/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_BALANCE_H
#define PERF_BPF_LOADER_BALANCE_H

/* Accounts for the hits of each event at the end of a run. */

#include "event/evsel.h"
#include "loader/shared/books.h"

struct bpf_loader;
struct hook;

/*
 * False if no program decides on the samples of EVSEL, an event that perf.data lists. Otherwise
 * fills in BOOKS from KEPT, the number of its samples that were stored, and warns of anything that
 * the numbers alone do not say.
 */
bool bpf_loader__balance(struct bpf_loader *loader, const struct evsel *evsel, u64 kept,
			 struct books *books);

/* The rest is for the loader itself. */

/* Notes what the end of the run is compared with: counts of kprobe hits, and probed files. */
void bpf_loader__open_books(struct bpf_loader *loader);
/* Before HOOK is detached: the kernel still counts its hits when the program has gone. */
void bpf_loader__close_books(const struct bpf_loader *loader, struct hook *hook);
/* Warns of hits that programs which have no event of their own were not shown. */
void bpf_loader__report_links(const struct bpf_loader *loader);

#endif
