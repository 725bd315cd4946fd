/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_BALANCE_H
#define PERF_BPF_LOADER_BALANCE_H

#include "loader/model.h"

/* Notes the kernel's counts of kprobe hits, so that those from before the start do not count. */
void loader__open_books(struct bpf_loader *loader);
/* Warns of hits that programs which have no event of their own were not shown. */
void loader__report_links(const struct bpf_loader *loader);

#endif
