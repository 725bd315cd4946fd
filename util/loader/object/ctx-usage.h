/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_CTX_USAGE_H
#define PERF_BPF_LOADER_OBJECT_CTX_USAGE_H

#include "loader/model/loader.h"

/* Lets entry probes move to cheaper instructions, where programs and samples cannot tell. */
void bpf_loader__move_probes(struct bpf_loader *loader);
/* Ask before libbpf has relocated it. */
bool program__may_read_ip(const struct program *program);

#endif
