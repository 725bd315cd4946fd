/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_PROLOGUE_H
#define PERF_BPF_ARCH_PROLOGUE_H

/*
 * Where a function's first instructions put what it was given. DWARF often has only the place in
 * which a parameter ends up; replaying the moves gives the place that it has at the entry, whatever
 * the language's calling convention is.
 */

#include "arch/regs.h"
#include "base/array.h"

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
	bool is_pushed;    /* and not stored since: it is a saved register, or just makes room */
	bool is_home_slot; /* it is in the caller's frame, but holds no argument at the entry */
};

/* Registers have their DWARF numbers; stack offsets count from the entry's stack pointer. */
struct prologue {
	ARRAY(struct stored_byte) stores;
	struct byte_origin first_in_reg[ARCH_NR_GENERAL_REGS][8];

	/* At the first branch or call. */
	bool points_to_stack[ARCH_NR_GENERAL_REGS];
	s64 stack_offset[ARCH_NR_GENERAL_REGS];

	/* How many bytes of code it takes until the last register is stored, pushes aside. */
	size_t stores_end;
};

void arch__replay_prologue(const u8 *code, size_t size, struct prologue *prologue);
void prologue__release(struct prologue *prologue);
/* The first value that the stack has at OFFSET. */
struct byte_origin prologue__stack_origin(const struct prologue *prologue, s64 offset);

/* For arch__replay_prologue(): the value that the stack has at OFFSET after the stores so far. */
struct byte_origin prologue__load(const struct prologue *prologue, s64 offset);
/* Likewise: notes a store of SIZE BYTES by the instruction that ends at INSN_END. */
void prologue__store(struct prologue *prologue, s64 offset, const struct byte_origin *bytes,
		     size_t size, bool is_push, size_t insn_end);

#endif
