/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_PROLOGUE_H
#define PERF_BPF_ARCH_PROLOGUE_H

/*
 * Finds where a function's prologue puts its arguments.
 *
 * In unoptimised code, DWARF gives a parameter one location for the whole function: the stack slot
 * that the prologue stores it in. At the entry that slot is not filled yet. So the prologue is run
 * symbolically, up to its first branch or call, with each byte labelled by where it was at the
 * entry. The labels of the slot's bytes then say which registers or stack arguments a probe at the
 * entry must read, whatever the language's calling convention is.
 */

#include "arch/regs.h"
#include "base/array.h"

/* Where one byte was when the function was entered. */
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

/* One byte of the stack, with the first and the last value that the prologue stores there. */
struct stored_byte {
	s64 offset;
	struct byte_origin first, last;
	bool is_pushed;    /* and not stored since: it is a saved register, or just makes room */
	bool is_home_slot; /* it is in the caller's frame, but holds no argument at the entry */
};

/* Registers have their DWARF numbers; stack offsets count from the entry's stack pointer. */
struct prologue {
	ARRAY(struct stored_byte) stores;
	/* The first value that is moved to each register, or else its own from the entry. */
	struct byte_origin first_in_reg[ARCH_NR_GENERAL_REGS][8];

	/* The registers that point into the stack at the first branch or call, and where. */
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
