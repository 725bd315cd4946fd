/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_PROLOGUE_H
#define PERF_BPF_ARCH_PROLOGUE_H

/*
 * Where a function's first instructions put what it was given. DWARF often has only the place in
 * which a parameter ends up; replaying the moves gives the place that it has at the entry, whatever
 * the language's calling convention is.
 */

#include "base/array.h"

#define PROLOGUE_NR_REGS 16

/* What one byte was when the function was entered. */
struct byte_origin {
	enum {
		ORIGIN_UNKNOWN,
		ORIGIN_REG,    /* byte `offset` of register `reg` */
		ORIGIN_STACK,  /* the byte at the stack pointer + `offset` */
		ORIGIN_VECTOR, /* part of a vector register */
	} kind;
	u32 reg;
	s64 offset;
};

struct stored_byte {
	s64 offset;
	struct byte_origin first, last;
	bool is_pushed; /* and not stored since: it is a saved register, or just makes room */
};

/* Registers have their DWARF numbers; stack offsets count from the entry's stack pointer. */
struct prologue {
	ARRAY(struct stored_byte) stores;
	struct byte_origin first_in_reg[PROLOGUE_NR_REGS][8];

	/* At the first branch or call. */
	bool points_to_stack[PROLOGUE_NR_REGS];
	s64 stack_offset[PROLOGUE_NR_REGS];

	/* How many bytes of code it takes until the last register is stored, pushes aside. */
	size_t stores_end;
};

void arch__replay_prologue(const u8 *code, size_t size, struct prologue *prologue);
void prologue__release(struct prologue *prologue);
/* The first value that the stack has at OFFSET. */
struct byte_origin prologue__stack_origin(const struct prologue *prologue, s64 offset);

#endif
