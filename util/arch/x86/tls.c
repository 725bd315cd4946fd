// SPDX-License-Identifier: GPL-2.0-only
/* The thread pointer is the base of %fs, and the word there holds its own address. */
#include "arch/tls.h"

#include "arch/x86/zydis.h"

#define MAX_INSNS 12

const char *arch__thread_pointer_member(void)
{
	return "thread.fsbase";
}

bool arch__thread_pointer_may_be_stale(void)
{
	return false;
}

static struct tls_sum of_register(const struct tls_sum *regs, ZydisRegister reg)
{
	if (reg == ZYDIS_REGISTER_NONE)
		return tls_sum__constant(0);
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? regs[general_reg(reg)] :
								    (struct tls_sum){ 0 };
}

/* NEXT is the address of the next instruction. */
static struct tls_sum of_operand(const struct tls_sum *regs, const ZydisDecodedOperand *op,
				 u64 next)
{
	const ZydisDecodedOperandMem *mem = &op->mem;

	if (op->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return tls_sum__constant(op->imm.value.s);
	if (op->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return of_register(regs, op->reg.value);
	if (op->type != ZYDIS_OPERAND_TYPE_MEMORY || mem->scale > 1)
		return (struct tls_sum){ 0 };
	if (mem->type == ZYDIS_MEMOP_TYPE_AGEN)
		return tls_sum__add(
			tls_sum__add(of_register(regs, mem->base), of_register(regs, mem->index)),
			tls_sum__constant(mem->disp.value));
	if (mem->segment == ZYDIS_REGISTER_FS)
		return (struct tls_sum){ .is_known = !mem->base && !mem->index && !mem->disp.value,
					 .has_thread_pointer = true };
	return (struct tls_sum){ .is_known = mem->base == ZYDIS_REGISTER_RIP,
				 .place.slot = next + mem->disp.value };
}

static bool step(struct tls_sum *regs, const ZydisDecodedInstruction *insn,
		 const ZydisDecodedOperand *ops, u64 next)
{
	struct tls_sum *target;

	if (insn->mnemonic == ZYDIS_MNEMONIC_ENDBR64 || insn->mnemonic == ZYDIS_MNEMONIC_NOP ||
	    insn->mnemonic == ZYDIS_MNEMONIC_PUSH)
		return true;
	if (!insn->operand_count || ops->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    ZydisRegisterGetClass(ops->reg.value) != ZYDIS_REGCLASS_GPR64)
		return false;
	target = &regs[general_reg(ops->reg.value)];
	if (insn->mnemonic == ZYDIS_MNEMONIC_POP)
		*target = (struct tls_sum){ 0 };
	else if (insn->mnemonic == ZYDIS_MNEMONIC_ADD)
		*target = tls_sum__add(*target, of_operand(regs, &ops[1], next));
	else if (insn->mnemonic == ZYDIS_MNEMONIC_MOV || insn->mnemonic == ZYDIS_MNEMONIC_LEA)
		*target = of_operand(regs, &ops[1], next);
	else
		return false;
	return true;
}

bool arch__decode_tls_getter(struct code_span code, struct tls_place *place)
{
	struct tls_sum regs[ARCH_NR_GENERAL_REGS] = { 0 };
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	size_t at = 0;

	for (int i = 0; i < MAX_INSNS; i++) {
		if (!decode_with_operands(code.bytes + at, code.size - at, &insn, ops))
			break;
		at += insn.length;
		if (insn.mnemonic == ZYDIS_MNEMONIC_RET) {
			*place = regs[X86_AX].place;
			return regs[X86_AX].is_known && regs[X86_AX].has_thread_pointer;
		}
		if (!step(regs, &insn, ops, code.addr + at))
			break;
	}
	return false;
}
