/* SPDX-License-Identifier: GPL-2.0-only */
/* What <bpf/bpf_tracing.h> has gained since libbpf 1.1. See helpers.h. */
#if !defined(PERF_BPF_INCLUDE_NEWER_TRACING_H) && !defined(PERF_BPF_NO_NEWER_MACROS)
#define PERF_BPF_INCLUDE_NEWER_TRACING_H

/* A newer libbpf reaches its own bpf_helpers.h without passing ours. */
#include "helpers.h"

#ifndef BPF_UPROBE
#define BPF_UPROBE BPF_KPROBE
#endif
#ifndef BPF_URETPROBE
#define BPF_URETPROBE BPF_KRETPROBE
#endif

/* BPF_KPROBE and BPF_KSYSCALL look for these names when they are given six parameters. */
#ifndef ___bpf_kprobe_args6
#define ___bpf_kprobe_args6(one, ...) ___bpf_kprobe_args5(__VA_ARGS__), (void *)PT_REGS_PARM6(ctx)
#endif
#ifndef ___bpf_syscall_args6
#define ___bpf_syscall_args6(one, ...) \
	___bpf_syscall_args5(__VA_ARGS__), (void *)PT_REGS_PARM6_SYSCALL(regs)
#endif
#ifndef ___bpf_syswrap_args6
#define ___bpf_syswrap_args6(one, ...) \
	___bpf_syswrap_args5(__VA_ARGS__), (void *)PT_REGS_PARM6_CORE_SYSCALL(regs)
#endif

#endif
