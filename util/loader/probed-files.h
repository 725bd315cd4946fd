/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_PROBED_FILES_H
#define PERF_BPF_LOADER_PROBED_FILES_H

/* Which files the uprobes of a run go on. */

#include "bpf-loader.h"

/* Before any object is opened: a file's name then means every version of it that TARGET maps. */
void bpf_loader__set_target(struct bpf_loader *loader, const struct target *target);
/* Appends the processes whose hits count. Under -G, that is not all that there are. */
void target__list_observed(const struct target *target, struct pid_list *pids);

#endif
