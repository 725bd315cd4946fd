/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_ASM_UNTAG_H
#define PERF_BPF_LOADER_ASM_UNTAG_H

/*
 * BPF's helpers fail on a tagged pointer (arch/tags.h), which the probed program itself can use. So
 * the tag is taken off right before each call of one. Every other use of the pointer sees it whole.
 */

#include "loader/asm/splice.h"

/* Takes a tag of NR_BITS off the address in REG. A kernel address stays as it is. */
void emit_untag(struct insns *code, enum insn_reg reg, unsigned int nr_bits);
/* Makes the copy of CODE that does so for each helper that may reach user memory. */
struct error *code__untag(const struct code *code, unsigned int nr_bits, struct code *untagged);

#endif
