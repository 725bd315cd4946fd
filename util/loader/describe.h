/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_DESCRIBE_H
#define PERF_BPF_LOADER_DESCRIBE_H

/* The answer to a dry run. */

#include "base/strbuf.h"

struct bpf_loader;

/* Appends the events, sites and fetches, in lines that are safe on a terminal. */
void bpf_loader__describe(const struct bpf_loader *loader, struct strbuf *out);

#endif
