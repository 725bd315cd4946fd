// SPDX-License-Identifier: GPL-2.0-only
#include "arch/writes.h"

#include "arch/x86/zydis.h"

static regmask_t reg_bit(ZydisRegister reg)
{
	return regmask__of(general_reg(reg));
}

static regmask_t regs_read(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *ops,
			   const ZydisDecodedOperand *op)
{
	/* These name registers without caring for their values. */
	if (insn->mnemonic == ZYDIS_MNEMONIC_NOP || insn->mnemonic == ZYDIS_MNEMONIC_PUSH ||
	    (insn->mnemonic == ZYDIS_MNEMONIC_XOR && ops[0].type == ops[1].type &&
	     ops[0].reg.value == ops[1].reg.value))
		return 0;
	if (op->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return reg_bit(op->mem.base) | reg_bit(op->mem.index);
	if (op->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    (op->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
		return reg_bit(op->reg.value);
	return 0;
}

static struct insn_store describe_store(const ZydisDecodedInstruction *insn,
					const ZydisDecodedOperand *ops,
					const ZydisDecodedOperand *to)
{
	struct insn_store store = { NO_REG, to->mem.disp.value, max(to->size / 8, 1), NO_REG };

	if (to->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT && !to->mem.index)
		store.base = general_reg(to->mem.base);
	if (insn->mnemonic == ZYDIS_MNEMONIC_MOV && ops[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    !first_byte(ops[1].reg.value))
		store.from_reg = general_reg(ops[1].reg.value);
	return store;
}

void arch__insn_writes(const u8 *code, size_t size, struct insn_writes *writes)
{
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;

	*writes = (struct insn_writes){ 0 };
	if (!decode_with_operands(code, size, &insn, ops)) {
		writes->regs = REGMASK_ALL;
		writes->has_unknown_store = true;
		return;
	}
	for (const ZydisDecodedOperand *op = ops; op < ops + insn.operand_count; op++) {
		struct insn_store store;

		writes->read_regs |= regs_read(&insn, ops, op);
		if (!(op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (op->type == ZYDIS_OPERAND_TYPE_REGISTER)
			writes->regs |= reg_bit(op->reg.value);
		if (op->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		store = describe_store(&insn, ops, op);
		if (store.base == NO_REG || writes->nr_stores == INSN_MAX_STORES)
			writes->has_unknown_store = true;
		else
			writes->stores[writes->nr_stores++] = store;
	}
	writes->is_push = (writes->nr_stores || writes->has_unknown_store) &&
			  regmask__has(writes->regs, X86_SP);
}

bool arch__stores_outside_stack(const u8 *code, size_t size)
{
	struct insn_writes writes;

	arch__insn_writes(code, size, &writes);
	if (regmask__has(writes.regs, X86_SP))
		return false;
	for (u32 i = 0; i < writes.nr_stores; i++) {
		const struct insn_store *store = &writes.stores[i];

		if (store->base != X86_SP && (store->base != X86_BP || store->offset >= 0))
			return true;
	}
	return writes.has_unknown_store;
}
