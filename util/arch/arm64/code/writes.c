// SPDX-License-Identifier: GPL-2.0-only
#include "arch/writes.h"

#include "arch/arm64/code/a64.h"

static void add_store(struct insn_writes *writes, const struct a64 *insn, int reg)
{
	writes->stores[writes->nr_stores] = (struct insn_store){
		.base = insn->rn,
		.offset = insn->imm + (s64)writes->nr_stores * insn->size,
		.size = insn->size,
		.from_reg = regmask__of(reg) ? reg : NO_REG,
	};
	writes->nr_stores++;
}

void arch__insn_writes(const u8 *code, size_t size, struct insn_writes *writes)
{
	struct a64 insn;

	*writes = (struct insn_writes){ .regs = REGMASK_ALL, .has_unknown_store = true };
	if (!a64__decode_at((struct code_span){ code, size, 0 }, 0, &insn))
		return;
	writes->regs = insn.writes;
	writes->read_regs = insn.reads;
	writes->is_push = insn.stores && insn.rn == ARM64_SP && insn.step < 0 && insn.imm;
	/* With writeback, an offset would hold only on one side of the instruction. */
	writes->has_unknown_store =
		insn.stores && (!a64__has_plain_address(&insn) || insn.has_writeback);
	if (!insn.stores || writes->has_unknown_store)
		return;
	add_store(writes, &insn, insn.rd);
	if (a64__is_pair(&insn))
		add_store(writes, &insn, insn.rd2);
}

/* gcc puts the frame record below the locals and clang above them, so any offset from x29 will do.
 */
bool arch__stores_outside_stack(const u8 *code, size_t size)
{
	struct a64 insn;

	return !a64__decode_at((struct code_span){ code, size, 0 }, 0, &insn) ||
	       (insn.stores && insn.rn != ARM64_SP && insn.rn != ARM64_FP);
}
