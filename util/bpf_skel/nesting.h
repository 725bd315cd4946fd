/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_NESTING_H
#define PERF_BPF_BPF_SKEL_NESTING_H

/*
 * With this many uretprobes pending in a thread, the kernel sets no more, and says so only in its
 * log.
 */
#define NESTING_LIMIT 64

#endif
