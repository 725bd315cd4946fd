// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "arch/emulated.h"
#include "arch/insn.h"
#include "arch/x86/zydis.h"

#define MAX_INSNS 12
#define OPCODE_CALL 0xe8
#define OPCODE_NOP 0x90
#define OPCODE_PUSH_BP 0x55

static const u8 endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };

bool arch__is_emulated(const u8 *code, size_t size)
{
	u8 first = size ? code[0] : 0, second = size > 1 ? code[1] : 0;

	return (first & 0xf8) == 0x50 || (first == 0x41 && (second & 0xf8) == 0x50) || /* push */
	       (first & 0xf0) == 0x70 || (first == 0x0f && (second & 0xf0) == 0x80) || /* jcc */
	       first == 0xe9 || first == 0xeb || first == OPCODE_CALL || first == OPCODE_NOP ||
	       (first == 0x66 && second == OPCODE_NOP);
}

bool arch__kernel_sees_entry(const u8 *code, size_t size)
{
	return (size && code[0] == OPCODE_PUSH_BP) ||
	       (size >= sizeof(endbr64) && memcmp(code, endbr64, sizeof(endbr64)) == 0);
}

/* These cannot fault or trap, unless through an operand. */
static bool is_harmless(const ZydisDecodedInstruction *insn)
{
	static const ZydisMnemonic harmless[] = {
		ZYDIS_MNEMONIC_MOV,    ZYDIS_MNEMONIC_TEST,  ZYDIS_MNEMONIC_CMP,
		ZYDIS_MNEMONIC_SUB,    ZYDIS_MNEMONIC_LEA,   ZYDIS_MNEMONIC_XOR,
		ZYDIS_MNEMONIC_ADD,    ZYDIS_MNEMONIC_AND,   ZYDIS_MNEMONIC_OR,
		ZYDIS_MNEMONIC_MOVZX,  ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD,
		ZYDIS_MNEMONIC_NEG,    ZYDIS_MNEMONIC_NOT,   ZYDIS_MNEMONIC_INC,
		ZYDIS_MNEMONIC_DEC,    ZYDIS_MNEMONIC_SHL,   ZYDIS_MNEMONIC_SHR,
		ZYDIS_MNEMONIC_SAR,    ZYDIS_MNEMONIC_ROL,   ZYDIS_MNEMONIC_ROR,
		ZYDIS_MNEMONIC_IMUL,   ZYDIS_MNEMONIC_BT,    ZYDIS_MNEMONIC_BSWAP,
		ZYDIS_MNEMONIC_CDQE,   ZYDIS_MNEMONIC_MOVD,  ZYDIS_MNEMONIC_MOVQ,
		ZYDIS_MNEMONIC_MOVAPS, ZYDIS_MNEMONIC_PXOR,  ZYDIS_MNEMONIC_MOVAPD,
		ZYDIS_MNEMONIC_XORPS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++) {
		if (harmless[i] == insn->mnemonic)
			return true;
	}
	return insn->meta.category == ZYDIS_CATEGORY_CMOV ||
	       insn->meta.category == ZYDIS_CATEGORY_SETCC;
}

/* NEXT is the address of the following instruction. */
static bool take_operand(const ZydisDecodedOperand *op, u64 next, struct lead_in *lead_in)
{
	bool writes = op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	ZydisRegisterClass class;
	int reg;

	if (op->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return true;
	if (op->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		if (op->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			return true;
		/* A wider read may need alignment. */
		if (writes || op->mem.base != ZYDIS_REGISTER_RIP || op->size > 64 ||
		    op->mem.segment != ZYDIS_REGISTER_DS || lead_in->nr_loads == LEAD_IN_MAX_LOADS)
			return false;
		lead_in->loads[lead_in->nr_loads++] =
			(struct lead_in_load){ next + op->mem.disp.value, op->size / 8 };
		return true;
	}
	if (op->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return false;
	reg = general_reg(op->reg.value);
	if (reg >= 0 && writes) {
		lead_in->regs[reg].origin = NO_REG;
		lead_in->changed_regs |= regmask__of(reg);
	}
	class = ZydisRegisterGetClass(op->reg.value);
	return reg >= 0 || class == ZYDIS_REGCLASS_FLAGS || class == ZYDIS_REGCLASS_XMM;
}

static int whole_reg(ZydisRegister reg)
{
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? general_reg(reg) : -1;
}

/* What the instruction leaves in its first operand, the whole register TO. */
static struct lead_in_value result_of(const ZydisDecodedInstruction *insn,
				      const ZydisDecodedOperand *from, int to,
				      const struct lead_in *lead_in)
{
	ZydisMnemonic mnemonic = insn->mnemonic;
	s64 offset = 0;
	int base = -1;

	if (mnemonic == ZYDIS_MNEMONIC_MOV && from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		base = whole_reg(from->reg.value);
	} else if (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.index == ZYDIS_REGISTER_NONE) {
		base = whole_reg(from->mem.base);
		offset = from->mem.disp.value;
	} else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
		   from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		base = to;
		offset = mnemonic == ZYDIS_MNEMONIC_ADD ? from->imm.value.s : -from->imm.value.s;
	}
	if (base < 0)
		return (struct lead_in_value){ .origin = NO_REG };
	return (struct lead_in_value){ lead_in->regs[base].origin,
				       lead_in->regs[base].offset + offset };
}

static bool take_insn(struct code_span code, struct lead_in *lead_in)
{
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	struct lead_in_value result = { .origin = NO_REG };
	ZydisDecodedInstruction insn;
	int to = -1;

	if (!decode_with_operands(code.bytes + lead_in->size, code.size - lead_in->size, &insn,
				  ops))
		return false;
	lead_in->size += insn.length;
	/* Newer processors give meanings to the other encodings of nop. */
	if (insn.mnemonic == ZYDIS_MNEMONIC_NOP)
		return insn.opcode == OPCODE_NOP || insn.opcode == 0x1f;
	if (!is_harmless(&insn) || insn.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return false;
	lead_in->changed_regs |= REGMASK_FLAGS;
	if (insn.operand_count_visible == 2 && ops[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
		to = whole_reg(ops[0].reg.value);
	if (to >= 0)
		result = result_of(&insn, &ops[1], to, lead_in);
	for (size_t i = 0; i < insn.operand_count; i++) {
		if (!take_operand(&ops[i], code.addr + lead_in->size, lead_in))
			return false;
	}
	if (result.origin >= 0)
		lead_in->regs[to] = result;
	return true;
}

/*
 * Whether a probe may move to this instruction. A nop is emulated, but is either there to be
 * patched or a USDT site, where all probes must agree on a semaphore.
 */
static bool is_landing(const u8 *code, size_t size)
{
	return arch__is_emulated(code, size) && code[0] != OPCODE_NOP && code[0] != 0x66;
}

bool arch__find_lead_in(struct code_span code, struct lead_in *lead_in)
{
	*lead_in = (struct lead_in){ 0 };
	if (arch__is_emulated(code.bytes, code.size))
		return false;
	for (int reg = 0; reg < ARCH_NR_GENERAL_REGS; reg++)
		lead_in->regs[reg].origin = reg;
	/* A landing pad is skipped only here: a later one is the target of an indirect jump. */
	if (code.size >= sizeof(endbr64) && memcmp(code.bytes, endbr64, sizeof(endbr64)) == 0)
		lead_in->size = sizeof(endbr64);
	for (int i = 0; !is_landing(code.bytes + lead_in->size, code.size - lead_in->size); i++) {
		if (i == MAX_INSNS || !take_insn(code, lead_in))
			return false;
	}
	lead_in->ends_at_call = code.bytes[lead_in->size] == OPCODE_CALL;
	return true;
}

static bool changes_only_vectors(const u8 *code, size_t size)
{
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;

	if (!decode_with_operands(code, size, &insn, ops) ||
	    insn.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return false;
	for (const ZydisDecodedOperand *op = ops; op < ops + insn.operand_count; op++) {
		if (!(op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (op->type != ZYDIS_OPERAND_TYPE_REGISTER || general_reg(op->reg.value) >= 0 ||
		    ZydisRegisterGetClass(op->reg.value) == ZYDIS_REGCLASS_FLAGS)
			return false;
	}
	return true;
}

u32 arch__detour_size(struct code_span code)
{
	struct insn insn;
	u32 at = 0;

	for (int i = 0; i < MAX_INSNS; i++, at += insn.size) {
		if (!arch__decode_insn(code.bytes + at, code.size - at, code.addr + at, &insn))
			return 0;
		if (!insn.no_uprobe)
			return at;
		if (!insn.is_nop && !changes_only_vectors(code.bytes + at, code.size - at))
			return 0;
	}
	return 0;
}
