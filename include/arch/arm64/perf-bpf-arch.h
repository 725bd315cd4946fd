/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_PERF_BPF_ARCH_H
#define PERF_BPF_INCLUDE_PERF_BPF_ARCH_H

/* What `clang -target bpf` does not say about the machine. The prelude includes this. */

/* The first is for libbpf's PT_REGS macros, and the second for the system's headers. */
#define __TARGET_ARCH_arm64 1
#define __aarch64__ 1

#endif
