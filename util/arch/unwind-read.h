/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_READ_H
#define PERF_BPF_ARCH_UNWIND_READ_H

#include "arch/unwind.h"

/*
 * How a step reads the stack and the code. The file that takes steps defines it. It returns 0 if
 * the word cannot be read.
 */
UNWIND_INLINE int unwind_read(void *memory, __u64 addr, __u64 *word);

#endif
