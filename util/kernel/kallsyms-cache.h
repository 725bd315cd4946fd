/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_KALLSYMS_CACHE_H
#define PERF_BPF_KERNEL_KALLSYMS_CACHE_H

/* The kernel's own symbols, kept between runs since /proc/kallsyms is slow to read. */

#include "kernel/kallsyms.h"

/*
 * Like kallsyms__read(), but the symbols of modules may be left out. BUILD_ID is the kernel's, in
 * hexadecimal, and TEXT_ADDR is that of kallsyms__anchor().
 */
struct error *kallsyms_cache__read(struct kallsyms *kallsyms, const char *build_id, u64 text_addr);

#endif
