/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_WATCH_SWAP_GUARD_H
#define PERF_BPF_LOADER_WATCH_SWAP_GUARD_H

/*
 * The kernel keeps a uprobe in a process while some event names one of its threads. But when it
 * switches between two tasks with inherited events, it swaps their events and leaves the names. If
 * one task then exits, the event that named the other is freed, and that process silently loses
 * its probes. Linux 6.12 does not swap while an inherited event samples its count.
 */

#include "event/evsel.h"

/* A new event that does nothing but prevent the swap; NULL if this kernel has no such thing. */
struct evsel *swap_guard__new(void);
/* Takes over GUARD. If only arms need it, they do its work and save a descriptor a thread. */
void swap_guard__add(struct evsel *guard, struct evsel_list *evsels);

#endif
