/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_WATCH_SWAP_GUARD_H
#define PERF_BPF_LOADER_WATCH_SWAP_GUARD_H

/*
 * The kernel keeps a uprobe installed in a process for as long as some perf event has one of its
 * threads as its target. When it switches between two tasks whose events were inherited from the
 * same parent, it saves time by swapping their sets of events, but does not update those targets.
 * If one task then exits, the event that names the other is freed, and the surviving process
 * silently loses its probes.
 *
 * From Linux 6.12 the kernel does not swap while an inherited event samples its own count, so we
 * add such an event. On older kernels the uprobes are installed in every process instead.
 */

#include "event/evsel.h"

/*
 * Appends an event that does nothing but prevent the swap; the kernel must have
 * KERNEL_INHERITED_READS. Events that exist only to install uprobes are made to do that work
 * themselves, which saves a descriptor for each thread.
 */
void swap_guard__add(struct evsel_list *evsels);

#endif
