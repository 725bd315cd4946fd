/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_WRITES_H
#define PERF_BPF_ARCH_WRITES_H

/* Which registers and which memory one instruction changes. */

#include "arch/regs.h"

#define INSN_MAX_STORES 2

/* A store of `size` bytes at register `base` + `offset`. */
struct insn_store {
	int base;
	s64 offset;
	u32 size;
	int from_reg; /* the register whose low bytes are stored there, or NO_REG */
};

/* A zeroed one changes nothing. */
struct insn_writes {
	regmask_t regs;
	regmask_t read_regs; /* those whose value it uses */

	struct insn_store stores[INSN_MAX_STORES];
	u32 nr_stores;
	bool has_unknown_store; /* it writes memory at an address that `stores` cannot express */
	bool is_push;           /* it stores only to stack space that it allocates itself */
};

/* If CODE is no valid instruction, it is taken to change everything. */
void arch__insn_writes(const u8 *code, size_t size, struct insn_writes *writes);
/* Whether the instruction writes memory that it does not reach by the stack or frame pointer. */
bool arch__stores_outside_stack(const u8 *code, size_t size);

#endif
