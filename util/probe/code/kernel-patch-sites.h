/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_CODE_KERNEL_PATCH_SITES_H
#define PERF_BPF_PROBE_CODE_KERNEL_PATCH_SITES_H

/*
 * The instructions on which the kernel allows no kprobe: static branches, static calls, and those
 * in the exception table.
 */

#include "dwarf/debuginfo.h"

/* Known for vmlinux only. */
bool kernel_patches__cover(struct debuginfo *info, u64 addr);
/* Whether a static branch or a fix-up leads to ADDR, which the code itself does not show. */
bool kernel_patches__lead_to(struct debuginfo *info, u64 addr);

#endif
