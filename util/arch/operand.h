/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_OPERAND_H
#define PERF_BPF_ARCH_OPERAND_H

/* An operand in the assembler's syntax, which is how USDT notes say where a value is. */

#include "arch/insn.h"
#include "base/error.h"

/* The value is SYMBOL + DISPLACEMENT + BASE + INDEX * SCALE, or is in memory at that address. */
struct asm_operand {
	bool in_memory;
	int base, index; /* DWARF numbers */
	u32 scale;
	u32 first_bit; /* of the register, if the value is only part of one */
	s64 displacement;
	char *symbol;   /* or NULL; the caller frees it, even after a failure */
	u32 index_bits; /* if not 0, only so many of the index count, and they are extended */
	bool is_index_signed;
	/* BASE is no term: it has the page of SYMBOL + DISPLACEMENT, and that is the address. */
	bool base_is_page;
};

struct error *arch__parse_operand(const char *text, struct asm_operand *operand);
/*
 * For `base_is_page`, if the symbol is a local label that the linker has dropped. Gives what the
 * instructions around ADDR, in the function CODE, add to the page in REG; or -1.
 */
s64 arch__find_offset_in_page(struct code_span code, u64 addr, int reg);

/* Takes numbers and at most one symbol, added together: "-8", "table+16", "16+table". */
bool asm_operand__add_sum(struct asm_operand *operand, const char *text);

#endif
