// SPDX-License-Identifier: GPL-2.0-only
#include "arch/stack.h"
#include "arch/x86/zydis.h"

static bool is_frame_reg(ZydisRegister reg, bool has_frame_pointer)
{
	return reg == ZYDIS_REGISTER_RSP || (has_frame_pointer && reg == ZYDIS_REGISTER_RBP);
}

bool arch__knows_stack_use(void)
{
	return true;
}

bool arch__stack_use(const u8 *code, size_t size, bool has_frame_pointer, struct stack_use *use)
{
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	int to_reg = NO_REG;

	if (!decode_with_operands(code, size, &insn, ops) || insn.mnemonic == ZYDIS_MNEMONIC_NOP ||
	    !insn.operand_count_visible)
		return false;
	if (ops->type == ZYDIS_OPERAND_TYPE_REGISTER && insn.mnemonic != ZYDIS_MNEMONIC_PUSH) {
		/* The frame is being made or taken down. */
		if (is_frame_reg(ops->reg.value, has_frame_pointer))
			return false;
		if (insn.mnemonic == ZYDIS_MNEMONIC_LEA || insn.mnemonic == ZYDIS_MNEMONIC_MOV)
			to_reg = general_reg(ops->reg.value);
	}
	for (const ZydisDecodedOperand *op = ops; op < ops + insn.operand_count_visible; op++) {
		if (op->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    is_frame_reg(op->reg.value, has_frame_pointer)) {
			*use = (struct stack_use){ op->reg.value == ZYDIS_REGISTER_RSP,
						   .to_reg = to_reg };
			return true;
		}
		if (op->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    !is_frame_reg(op->mem.base, has_frame_pointer))
			continue;
		*use = (struct stack_use){ op->mem.base == ZYDIS_REGISTER_RSP, op->mem.disp.value,
					   .to_reg = NO_REG };
		if (insn.mnemonic == ZYDIS_MNEMONIC_LEA && !op->mem.index)
			use->to_reg = to_reg;
		if (insn.mnemonic != ZYDIS_MNEMONIC_LEA && !op->mem.index)
			use->size = op->size / 8;
		use->is_write = op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
		return true;
	}
	*use = (struct stack_use){
		true, -8, 8, .is_write = true, .is_push = true, .to_reg = NO_REG
	};
	return insn.mnemonic == ZYDIS_MNEMONIC_PUSH;
}
