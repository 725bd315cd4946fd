/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNIT_SMALL_STACK_H
#define PERF_BPF_UNIT_SMALL_STACK_H

/* A few words of memory for unwind_step(). Include it after the architecture's headers. */

#include "base/compiler.h"
#include "bpf_skel/unwind-step.h"

#define STACK_BASE 0x7000ULL
#define STACK_WORDS 320
#define CODE_ADDR 0x1000ULL

/* The address of the Nth word of the stack. */
#define WORD(n) (STACK_BASE + 8ULL * (n))

struct small_stack {
	u64 words[STACK_WORDS];
	u64 code; /* the eight bytes at CODE_ADDR */
};

UNWIND_INLINE int unwind_read(void *memory, __u64 addr, __u64 *word)
{
	const struct small_stack *stack = memory;

	if (addr == CODE_ADDR)
		*word = stack->code;
	else if (addr >= STACK_BASE && addr < WORD(STACK_WORDS) && addr % 8 == 0)
		*word = stack->words[(addr - STACK_BASE) / 8];
	else
		return 0;
	return 1;
}

/* Interrupted at CODE_ADDR, with the stack pointer at word 0. */
UNWIND_INLINE struct unwind_cursor leaf_cursor(void)
{
	return (struct unwind_cursor){ .ip = CODE_ADDR,
				       .reg[UNWIND_SP] = STACK_BASE,
				       .known = UNWIND_ALL_REGS,
				       .interrupted = 1 };
}

/* The register's value, or UINT64_MAX if it is not known. */
UNWIND_INLINE u64 reg_of(struct unwind_cursor *cursor, struct small_stack *stack, u32 reg)
{
	__u64 value;

	return unwind_get(cursor, stack, reg, &value) ? value : UINT64_MAX;
}

#endif
