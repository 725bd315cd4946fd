/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_WRITES_H
#define PERF_BPF_ARCH_WRITES_H

/* What one instruction changes. */

#include "base/compiler.h"

/* Registers have their DWARF numbers. A zeroed one changes nothing. */
struct insn_writes {
	u32 regs;      /* one bit for each */
	u32 read_regs; /* those whose value it uses */

	/* If `size` is not 0, that many bytes at `base` + `offset`; `base` is -1 if that is not
	 * all. */
	u32 size;
	int base;
	s64 offset;
	int from_reg; /* the register whose low bytes are stored there, or -1 */
};

void arch__insn_writes(const u8 *code, size_t size, struct insn_writes *writes);
/* Whether the instruction writes memory that it does not reach by the stack or frame pointer. */
bool arch__stores_outside_stack(const u8 *code, size_t size);

#endif
