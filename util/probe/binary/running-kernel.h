/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_RUNNING_KERNEL_H
#define PERF_BPF_PROBE_BINARY_RUNNING_KERNEL_H

/* The symbols and types of the running kernel. */

#include "kernel/kallsyms.h"
#include "kernel/kprobe-blacklist.h"

/* What the kernel and its modules share. Each part is read when it is first needed. */
struct running_kernel {
	struct kallsyms kallsyms, core_kallsyms;
	struct kprobe_blacklist blacklist;
	struct btf *btf;
	struct kallsyms_anchor text;
	bool read_blacklist;
};

struct error *running_kernel__symbols(struct running_kernel *kernel, const struct kallsyms **out);
void running_kernel__release(struct running_kernel *kernel);

#endif
