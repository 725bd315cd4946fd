/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_BPF_BPF_TRACING_H
#define PERF_BPF_INCLUDE_BPF_BPF_TRACING_H

#include_next <bpf/bpf_tracing.h>

#include "../perf-bpf-newer/regs.h"
#include "../perf-bpf-newer/tracing.h"

#endif
