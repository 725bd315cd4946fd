/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_UNISTD_H
#define PERF_BPF_INCLUDE_UNISTD_H

#include "bpf.h"

#ifndef __BPF_HELPERS__
PERF_BPF_HELPER(__u64, bpf_get_current_pid_tgid, get_current_pid_tgid, void);
#endif

/* As in the kernel, this is the ID of the thread. */
static inline __attribute__((always_inline)) pid_t getpid(void)
{
	return (pid_t)bpf_get_current_pid_tgid();
}

#endif
