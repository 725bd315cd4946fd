/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_PERF_BPF_PRELUDE_H
#define PERF_BPF_INCLUDE_PERF_BPF_PRELUDE_H

/* Read ahead of every program. Macros only, so that it clashes with nothing that follows. */

#ifndef SEC
#define SEC(name) __attribute__((section(name), used))
#endif

/* The first is for libbpf's PT_REGS macros. Without the second, system headers describe i386. */
#define __TARGET_ARCH_x86 1
#define __x86_64__ 1

#endif
