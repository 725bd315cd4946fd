/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_ATTACH_H
#define PERF_BPF_LOADER_ATTACH_H

#include "loader/model/loader.h"

/* Creates the probes in tracefs, and attaches the loaded programs to them and to tracepoints. */
struct error *bpf_loader__attach_programs(struct bpf_loader *loader);

#endif
