/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_REACH_H
#define PERF_BPF_LOADER_REACH_H

/*
 * Which processes get a uprobe's breakpoints, and which of their hits are the target's.
 *
 * Usually the kernel installs a uprobe in the processes that have a perf event of it. Where we want
 * no samples from that event, it exists only for this, and is called an installer. A run that only
 * counts has nothing else open on a thread: no rings, and no tracking event.
 *
 * If that cannot work, the uprobe is installed in every process that maps the file, and the
 * prologue picks out the target's hits by the marks of loader/watch/scope.h.
 */

#include "loader/model/loader.h"

/* Whether every program is a one-line probe that fills a table. */
bool bpf_loader__only_counts(const struct bpf_loader *loader);
/*
 * For a run that only counts in running tasks. If the installers do not fit in the limit on
 * descriptors, sets `everywhere`, which needs none. Otherwise creates a scope that notices when a
 * set-ID program takes the events from a task.
 */
struct error *bpf_loader__choose_counting_reach(struct bpf_loader *loader);
/* Warns, once in a run, if a set-ID program has removed the uprobes from a task. */
void hook__warn_of_escapes(const struct bpf_loader *loader, const struct hook *hook);

/* For a uprobe: sets `everywhere` if it cannot be kept to the target's processes. */
struct error *hook__choose_reach(struct bpf_loader *loader, struct hook *hook);
void hook__announce_everywhere(const struct hook *hook, const char *why);
/* Whether the kernel may run its program for other tasks, so that the prologue must tell. */
bool hook__needs_marks(const struct bpf_loader *loader, const struct hook *hook);

#endif
