/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_FEATURES_H
#define PERF_BPF_KERNEL_FEATURES_H

/*
 * What the running kernel can do. Each answer comes from a trial or from the kernel's BTF, never
 * from its version, because distributions backport features. Answers are not cached.
 */

#include "base/error.h"

enum kernel_feature {
	KERNEL_LOST_COUNTS,  /* 6.0: reading a perf event tells how many records it lost */
	KERNEL_USER_RINGS,   /* 6.1: unused, but it came with the types that the unwinder reads */
	KERNEL_KPROBE_LINKS, /* multi-attach links for kprobes */
	KERNEL_UPROBE_LINKS, /* 6.6: multi-attach links for uprobes */
	KERNEL_MISS_COUNTS,  /* 6.7: it counts the hits at which it skips a tracepoint's program */
	KERNEL_INHERITED_READS, /* 6.12: an inherited event can sample its own count */
	KERNEL_UPROBE_CALLERS,  /* 6.12: a call chain from a function's entry has the caller */
	KERNEL_BPF_JIT,         /* programs are compiled, not interpreted */
};

/* Fails if the trial ran out of memory or descriptors, and so says nothing about the kernel. */
struct error *kernel__check_feature(enum kernel_feature feature, bool *is_there);
/* For callers to whom a wrong answer after such a failure does no harm. */
bool kernel__has(enum kernel_feature feature);
/* True only if sysfs shows a kernel that was built with uprobes, and without kprobes. */
bool kernel__lacks_kprobes(void);

/* For a program that the kernel refuses without KERNEL_BPF_JIT. */
#define BPF_JIT_HINT "turn the JIT on with 'sysctl net.core.bpf_jit_enable=1'"

#endif
