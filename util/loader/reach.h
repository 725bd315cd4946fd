/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_REACH_H
#define PERF_BPF_LOADER_REACH_H

/*
 * Counting in running tasks. Such a run has no rings and no tracking event. All that it opens on a
 * thread is one descriptor for each tracefs event of a uprobe, which arms it in that process.
 */

#include "loader/model/loader.h"

/* Whether every program is a one-line probe that fills a table. */
bool bpf_loader__only_counts(const struct bpf_loader *loader);
/*
 * Before the hooks of such a run are planned. If a thread would need over two descriptors and they
 * do not fit, sets `everywhere`, which needs none. Otherwise creates a scope that sees escapes.
 */
struct error *bpf_loader__choose_counting_reach(struct bpf_loader *loader);
/* Warns, once in a run, if a set-ID program has disarmed the uprobes in a task. */
void hook__warn_of_escapes(const struct bpf_loader *loader, const struct hook *hook);

/* For a uprobe: sets `everywhere` if it cannot be kept to the target's processes. */
struct error *hook__choose_reach(struct bpf_loader *loader, struct hook *hook);
void hook__announce_everywhere(const struct hook *hook, const char *why);
/* Whether the kernel may run its program for other tasks, so that the prologue must tell. */
bool hook__needs_marks(const struct bpf_loader *loader, const struct hook *hook);

#endif
