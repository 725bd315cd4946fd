/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_OPERAND_H
#define PERF_BPF_ARCH_OPERAND_H

/* An operand in the assembler's syntax, which is how USDT notes say where a value is. */

#include "arch/regs.h"
#include "base/error.h"

/* The value is SYMBOL + DISPLACEMENT + BASE + INDEX * SCALE, or is in memory at that address. */
struct asm_operand {
	bool in_memory;
	int base, index; /* DWARF numbers */
	u32 scale;
	u32 first_bit; /* of the register, if the value is only part of one */
	s64 displacement;
	char *symbol; /* or NULL; the caller frees it, even after a failure */
};

struct error *arch__parse_operand(const char *text, struct asm_operand *operand);

#endif
