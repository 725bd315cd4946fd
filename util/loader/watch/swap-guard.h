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

/*
 * Appends an event that does nothing but prevent the swap; the kernel must have
 * KERNEL_INHERITED_READS. Events that exist only to install uprobes are made to do that work
 * themselves, which saves a descriptor for each thread.
 */
void swap_guard__add(struct evsel_list *evsels);

#endif
