// SPDX-License-Identifier: GPL-2.0-only
/* The thread pointer is the base of %fs, and the word there holds its own address. */
#include "arch/tls.h"

#include "arch/x86/zydis.h"

#define MAX_INSNS 12

/* What a register holds. A zeroed one is not known. */
struct tls_sum {
	bool is_known, has_thread_pointer;
	struct tls_place place;
};

const char *arch__thread_pointer_member(void)
{
	return "thread.fsbase";
}

static struct tls_sum constant(s64 value)
{
	return (struct tls_sum){ .is_known = true, .place.offset = value };
}

static struct tls_sum add(struct tls_sum a, struct tls_sum b)
{
	return (struct tls_sum){
		.is_known = a.is_known && b.is_known && !(a.place.slot && b.place.slot) &&
			    !(a.has_thread_pointer && b.has_thread_pointer),
		.has_thread_pointer = a.has_thread_pointer || b.has_thread_pointer,
		.place = { (s64)((u64)a.place.offset + b.place.offset),
			   a.place.slot | b.place.slot },
	};
}

static struct tls_sum of_register(const struct tls_sum *regs, ZydisRegister reg)
{
	if (reg == ZYDIS_REGISTER_NONE)
		return constant(0);
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? regs[general_reg(reg)] :
								    (struct tls_sum){ 0 };
}

/* NEXT is the address of the next instruction. */
static struct tls_sum of_operand(const struct tls_sum *regs, const ZydisDecodedOperand *op,
				 u64 next)
{
	const ZydisDecodedOperandMem *mem = &op->mem;

	if (op->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return constant(op->imm.value.s);
	if (op->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return of_register(regs, op->reg.value);
	if (op->type != ZYDIS_OPERAND_TYPE_MEMORY || mem->scale > 1)
		return (struct tls_sum){ 0 };
	if (mem->type == ZYDIS_MEMOP_TYPE_AGEN)
		return add(add(of_register(regs, mem->base), of_register(regs, mem->index)),
			   constant(mem->disp.value));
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
		*target = add(*target, of_operand(regs, &ops[1], next));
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
