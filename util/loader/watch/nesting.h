/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_WATCH_NESTING_H
#define PERF_BPF_LOADER_WATCH_NESTING_H

/*
 * The kernel follows only so many nested calls with uretprobes in one thread, and misses the
 * returns of deeper ones without counting them. This program runs on every uretprobe, and notices
 * that.
 */

#include <stdbool.h>

struct nesting_bpf;

/* Returns NULL, with a warning, if it cannot be loaded. */
struct nesting_bpf *nesting_watch__start(void);
int nesting_watch__prog_fd(const struct nesting_bpf *watch, bool for_link);
/* Warns if calls came up to the limit, and frees WATCH, which may be NULL. */
void nesting_watch__finish(struct nesting_bpf *watch);

#endif
