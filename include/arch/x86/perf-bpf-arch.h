/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_PERF_BPF_ARCH_H
#define PERF_BPF_INCLUDE_PERF_BPF_ARCH_H

/* What `clang -target bpf` does not say about the machine. The prelude includes this. */

/* The first is for libbpf's PT_REGS macros. Without the second, system headers describe i386. */
#define __TARGET_ARCH_x86 1
#define __x86_64__ 1

#endif
