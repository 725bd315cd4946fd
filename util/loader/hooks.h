/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_HOOKS_H
#define PERF_BPF_LOADER_HOOKS_H

#include "loader/model/loader.h"

/* Gives each program its hooks: probes with their sites, and tracepoints. Changes nothing. */
struct error *bpf_loader__resolve_hooks(struct bpf_loader *loader);

#endif
