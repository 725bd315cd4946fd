/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_KPROBE_BLACKLIST_H
#define PERF_BPF_KERNEL_KPROBE_BLACKLIST_H

/* The code in which the running kernel forbids kprobes, because handling a kprobe runs it. */

#include "base/array.h"

struct kprobe_range {
	u64 start, end;
};

struct kprobe_blacklist {
	ARRAY(struct kprobe_range) ranges;
};

/* Leaves it empty if this user may not read it. Nothing is left mounted. */
void kprobe_blacklist__read(struct kprobe_blacklist *blacklist);
bool kprobe_blacklist__has(const struct kprobe_blacklist *blacklist, u64 addr);
void kprobe_blacklist__release(struct kprobe_blacklist *blacklist);

#endif
