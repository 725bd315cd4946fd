/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_BALANCE_H
#define PERF_BPF_LOADER_BALANCE_H

#include "loader/model.h"

/* Notes what the end of the run is compared with: counts of kprobe hits, and probed files. */
void bpf_loader__open_books(struct bpf_loader *loader);
/* Before HOOK is detached: the kernel still counts its hits when the program has gone. */
void bpf_loader__close_books(const struct bpf_loader *loader, struct hook *hook);
/* Warns of hits that programs which have no event of their own were not shown. */
void bpf_loader__report_links(const struct bpf_loader *loader);

#endif
