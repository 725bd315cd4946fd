// SPDX-License-Identifier: GPL-2.0-only
#include "arch/stack.h"

#include "arch/arm64/code/a64.h"

bool arch__knows_stack_use(void)
{
	return true;
}

bool arch__stack_use(const u8 *code, size_t size, bool has_frame_pointer, struct stack_use *use)
{
	regmask_t frame_regs = regmask__of(ARM64_SP);
	struct a64 insn;

	if (!a64__decode_at((struct code_span){ code, size, 0 }, 0, &insn))
		return false;
	if (insn.op == A64_UNKNOWN || (insn.op == A64_SVE && insn.stores)) {
		*use = (struct stack_use){ .by_sp = !has_frame_pointer,
					   .offset = INT32_MIN,
					   .is_write = true,
					   .to_reg = NO_REG };
		return true;
	}
	if (has_frame_pointer)
		frame_regs |= regmask__of(ARM64_FP);
	if (!(insn.reads & frame_regs) || insn.op == A64_RETURN)
		return false;
	*use = (struct stack_use){ .by_sp = regmask__has(insn.reads, ARM64_SP), .to_reg = NO_REG };
	if (insn.op == A64_LOAD || insn.op == A64_STORE) {
		use->offset = insn.imm;
		use->size = a64__has_plain_address(&insn) ? a64__access_size(&insn) : 0;
		use->is_write = insn.stores;
		use->is_push = insn.stores && insn.step < 0;
		return true;
	}
	/* The frame is being made or taken down. */
	if (insn.rd == ARM64_SP || (insn.rd == ARM64_FP && insn.op == A64_ADD_IMM))
		return false;
	if (insn.op == A64_ADD_IMM || insn.op == A64_MOVE) {
		use->offset = insn.imm;
		use->to_reg = regmask__of(insn.rd) ? insn.rd : NO_REG;
	}
	return true;
}
