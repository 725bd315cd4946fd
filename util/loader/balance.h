/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_BALANCE_H
#define PERF_BPF_LOADER_BALANCE_H

#include "loader/model.h"

/* Notes what the end of the run is compared with: counts of kprobe hits, and probed files. */
void loader__open_books(struct bpf_loader *loader);
/* Warns of hits that programs which have no event of their own were not shown. */
void loader__report_links(const struct bpf_loader *loader);

#endif
