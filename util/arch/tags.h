/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_TAGS_H
#define PERF_BPF_ARCH_TAGS_H

/*
 * The processor may ignore the top bits of an address, so that a program can keep a tag there. The
 * kernel's helpers for BPF do not, and neither do the fetches of tracefs.
 */

#include "base/compiler.h"

/* How many bits a tag has; or 0. In an address without one, they are copies of the next bit. */
unsigned int arch__pointer_tag_bits(void);
/* The bit of thread_info.flags with which a task lets system calls and uprobes take tags. */
u32 arch__tagged_task_flag(void);

#endif
