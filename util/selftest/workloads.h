/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SELFTEST_WORKLOADS_H
#define PERF_BPF_SELFTEST_WORKLOADS_H

/* What the filter tests observe. Each runs as `perf-bpf test -w NAME`. */

#include "base/error.h"

#define WORKLOAD_ROUNDS 111

/*
 * "epoll" calls epoll_pwait() once a round. "seek" and "fseek" seek twice a round to the round's
 * number, in /dev/null opened to read and to write; by SEEK_CUR in rounds 2, 3, 6, 7 and so on.
 */
struct error *selftest__run_workload(const char *name);

#endif
