/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_BPF_BPF_H
#define PERF_BPF_INCLUDE_BPF_BPF_H

#include "../bpf.h"

#endif
