/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_HOOK_MAPS_H
#define PERF_BPF_LOADER_HOOK_MAPS_H

/* The maps that our own code around the programs uses. */

#include "loader/model/loader.h"

/* The gate, the counters, and what else tells the target's hits from others by CPU or cgroup. */
struct error *bpf_loader__create_state(struct bpf_loader *loader);
/* Once the facts of all hooks are gathered: the other maps that they share. */
struct error *bpf_loader__create_shared_maps(struct bpf_loader *loader);
/* Those that the hook's plan and its query call for. */
struct error *hook__create_maps(struct bpf_loader *loader, struct hook *hook);

#endif
