/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_BPF_BPF_CORE_READ_H
#define PERF_BPF_INCLUDE_BPF_BPF_CORE_READ_H

#include_next <bpf/bpf_core_read.h>

#include "../perf-bpf-newer/core-read.h"

#endif
