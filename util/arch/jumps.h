/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_JUMPS_H
#define PERF_BPF_ARCH_JUMPS_H

/*
 * Finds the jumps and calls that may lead to an address.
 *
 * A probe may move forward only if nothing jumps into the code that it skips. Disassembling a whole
 * binary to prove that would be slow, and unsound where data lies between functions. So these
 * functions scan bytes, and take every offset for a possible start of an instruction. They can
 * report a jump that does not exist, but never miss a direct one.
 */

#include <string.h>

#include "arch/insn.h"

/* One bit for each of SIZE addresses from FIRST on. */
struct addr_marks {
	u8 *bits;
	u64 first, size;
};

static inline void addr_marks__set(const struct addr_marks *marks, u64 addr)
{
	u64 at = addr - marks->first;

	if (at < marks->size)
		marks->bits[at / 8] |= 1U << at % 8;
}

static inline bool addr_marks__has(const struct addr_marks *marks, u64 addr)
{
	u64 at = addr - marks->first;

	return at < marks->size && marks->bits[at / 8] >> at % 8 & 1;
}

/*
 * Marks at least every address that CODE calls, reaches by a long jump, or has as an operand.
 * Immediate operands count only if the code IS_FIXED at its address, that is, not
 * position-independent.
 */
void arch__mark_far_targets(struct code_span code, bool is_fixed, const struct addr_marks *marks);
/* False only if no short jump goes to an address from FIRST to LAST. Both lie within CODE. */
bool arch__may_hop_into(struct code_span code, u64 first, u64 last);

/* A quick look at the bytes: false only if no direct jump in CODE, at ADDR, goes to TARGET. */
bool arch__may_jump_to(const u8 *code, size_t size, u64 addr, u64 target);
/* The same for a direct call. */
bool arch__may_call(const u8 *code, size_t size, u64 addr, u64 target);

/* False only if no instruction of CODE starts at offset AT. */
bool arch__may_start_insn(struct code_span code, size_t at);

/*
 * A table of addresses, which may also be those of other functions, has entries of 8 bytes. In any
 * other, an entry leads to `base` + (entry << `shift`).
 */
struct table_layout {
	u64 addr;       /* 0 if it is a table of distances whose place is not known */
	u64 base;       /* 0 for the table's own address */
	u32 nr_entries; /* 0 if it is not known */
	u8 entry_size, shift;
	bool is_signed;
};

/* Where the entry at BYTES leads. */
static inline u64 table_layout__target(const struct table_layout *table, const u8 *bytes)
{
	u64 entry = 0, sign = table->is_signed ? 1ULL << (8 * table->entry_size - 1) : 0;

	memcpy(&entry, bytes, table->entry_size);
	if (table->entry_size == sizeof(entry))
		return entry;
	return (table->base ?: table->addr) + (((entry ^ sign) - sign) << table->shift);
}

/*
 * Whether the computed jump at offset AT of a function goes through a table, as a switch does. FROM
 * is the offset of an earlier instruction that falls through to it.
 */
bool arch__is_table_jump(struct code_span code, size_t from, size_t at, struct table_layout *table);

/* What a walk along the code needs of an instruction; quicker than arch__decode_insn(). */
struct jump {
	u32 size;
	u64 target;       /* of a direct jump or branch; else 0 */
	bool is_computed; /* a jump through a register or a table, but not through one fixed slot */
	bool ends_flow;   /* the next instruction does not follow */
};

/* False if there is no instruction at offset AT. */
bool arch__decode_jump(struct code_span code, size_t at, struct jump *jump);

#endif
