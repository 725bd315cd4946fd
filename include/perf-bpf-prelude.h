/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_PERF_BPF_PRELUDE_H
#define PERF_BPF_INCLUDE_PERF_BPF_PRELUDE_H

/* Included before every program. It has only macros, so it clashes with nothing that follows. */

#include "perf-bpf-arch.h"

#ifndef SEC
#define SEC(name) __attribute__((section(name), used))
#endif

#endif
