/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_SYSCALL_H
#define PERF_BPF_ARCH_SYSCALL_H

/* What the kernel puts before a system call's name to name its function. */
const char *arch__syscall_prefix(void);

#endif
