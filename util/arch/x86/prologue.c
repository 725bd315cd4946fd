// SPDX-License-Identifier: GPL-2.0-only
#include "arch/prologue.h"

#include "arch/abi.h"
#include "arch/x86/zydis.h"

#define MAX_INSNS 256
#define MAX_OPERAND 64
#define NR_VECTORS 16
/* Aligning the stack moves it by an unknown amount. Any will do that keeps the offsets distinct. */
#define ALIGNMENT_GAP (1LL << 40)

struct bytes {
	struct byte_origin at[MAX_OPERAND];
};

struct replay {
	struct prologue *out;
	struct byte_origin regs[ARCH_NR_GENERAL_REGS][8];
	struct byte_origin vectors[NR_VECTORS][16];
	bool is_written[ARCH_NR_GENERAL_REGS];
	size_t next_insn;
};

static int vector_reg(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_ZMM0 || reg >= ZYDIS_REGISTER_ZMM0 + NR_VECTORS)
		return -1;
	return reg - ZYDIS_REGISTER_ZMM0;
}

static size_t operand_size(const ZydisDecodedOperand *op)
{
	return min(op->size / 8, MAX_OPERAND);
}

static bool stack_address(const struct replay *replay, const ZydisDecodedOperand *op, s64 *offset)
{
	int base = op->type == ZYDIS_OPERAND_TYPE_MEMORY ? general_reg(op->mem.base) : -1;

	if (base < 0 || op->mem.index != ZYDIS_REGISTER_NONE || !replay->out->points_to_stack[base])
		return false;
	*offset = replay->out->stack_offset[base] + op->mem.disp.value;
	return true;
}

/* With ms_abi, the caller leaves room in which the function stores cx, dx, r8 and r9. */
static bool is_home_slot(const struct stored_byte *store)
{
	static const u32 regs[] = { X86_CX, X86_DX, X86_R8, X86_R9 };
	u64 slot = (store->offset - arch__entry_cfa_offset()) / 8;

	return slot < ARRAY_SIZE(regs) &&
	       (store->first.kind == ORIGIN_VECTOR ||
		(store->first.kind == ORIGIN_REG && store->first.reg == regs[slot]));
}

static void load(const struct replay *replay, const ZydisDecodedOperand *op, struct bytes *value)
{
	size_t size = operand_size(op);
	s64 offset;

	if (stack_address(replay, op, &offset)) {
		for (size_t i = 0; i < size; i++)
			value->at[i] = prologue__load(replay->out, offset + i);
	} else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && general_reg(op->reg.value) >= 0) {
		memcpy(value->at,
		       replay->regs[general_reg(op->reg.value)] + first_byte(op->reg.value),
		       size * sizeof(*value->at));
	} else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && vector_reg(op->reg.value) >= 0) {
		memcpy(value->at, replay->vectors[vector_reg(op->reg.value)],
		       min(size, (size_t)16) * sizeof(*value->at));
	}
}

static void store(struct replay *replay, const ZydisDecodedOperand *op, const struct bytes *value)
{
	int reg = op->type == ZYDIS_OPERAND_TYPE_REGISTER ? general_reg(op->reg.value) : -1;
	size_t size = operand_size(op);
	s64 offset;

	if (stack_address(replay, op, &offset)) {
		prologue__store(replay->out, offset, value->at, size, false, replay->next_insn);
	} else if (reg >= 0) {
		if (size >= 4)
			memset(replay->regs[reg], 0, sizeof(replay->regs[reg]));
		memcpy(replay->regs[reg] + first_byte(op->reg.value), value->at,
		       size * sizeof(*value->at));
		replay->out->points_to_stack[reg] = false;
		if (!replay->is_written[reg])
			memcpy(replay->out->first_in_reg[reg], replay->regs[reg],
			       sizeof(replay->regs[reg]));
		replay->is_written[reg] = true;
	} else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && vector_reg(op->reg.value) >= 0) {
		memcpy(replay->vectors[vector_reg(op->reg.value)], value->at,
		       sizeof(replay->vectors[0]));
	}
}

static bool is_move(ZydisMnemonic mnemonic)
{
	static const ZydisMnemonic moves[] = {
		ZYDIS_MNEMONIC_MOV,     ZYDIS_MNEMONIC_MOVZX,   ZYDIS_MNEMONIC_MOVSX,
		ZYDIS_MNEMONIC_MOVSXD,  ZYDIS_MNEMONIC_MOVD,    ZYDIS_MNEMONIC_MOVQ,
		ZYDIS_MNEMONIC_MOVSS,   ZYDIS_MNEMONIC_MOVSD,   ZYDIS_MNEMONIC_MOVAPS,
		ZYDIS_MNEMONIC_MOVUPS,  ZYDIS_MNEMONIC_MOVDQA,  ZYDIS_MNEMONIC_MOVDQU,
		ZYDIS_MNEMONIC_VMOVD,   ZYDIS_MNEMONIC_VMOVQ,   ZYDIS_MNEMONIC_VMOVSS,
		ZYDIS_MNEMONIC_VMOVSD,  ZYDIS_MNEMONIC_VMOVAPS, ZYDIS_MNEMONIC_VMOVUPS,
		ZYDIS_MNEMONIC_VMOVDQA, ZYDIS_MNEMONIC_VMOVDQU,
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (moves[i] == mnemonic)
			return true;
	return false;
}

/* Whether the instruction leaves a stack address in its first operand, a whole register. */
static bool makes_stack_address(const struct replay *replay, ZydisMnemonic mnemonic,
				const ZydisDecodedOperand *ops, s64 *offset)
{
	const struct prologue *out = replay->out;
	int to = general_reg(ops[0].reg.value), from;

	if (to < 0 || ops[0].size != 64)
		return false;
	if (mnemonic == ZYDIS_MNEMONIC_LEA)
		return stack_address(replay, &ops[1], offset);
	if (mnemonic == ZYDIS_MNEMONIC_MOV && ops[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
		from = general_reg(ops[1].reg.value);
		*offset = from < 0 ? 0 : out->stack_offset[from];
		return from >= 0 && out->points_to_stack[from];
	}
	if (!out->points_to_stack[to] || ops[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;
	*offset = out->stack_offset[to];
	if (mnemonic == ZYDIS_MNEMONIC_ADD)
		*offset += ops[1].imm.value.s;
	else if (mnemonic == ZYDIS_MNEMONIC_SUB)
		*offset -= ops[1].imm.value.s;
	else if (mnemonic == ZYDIS_MNEMONIC_AND && to == X86_SP)
		*offset -= ALIGNMENT_GAP;
	else
		return false;
	return true;
}

/* A bool is masked with 1 before it is stored; a stack probe is an "or" with 0. */
static bool changes_nothing(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *ops)
{
	if (insn->operand_count_visible != 2 || ops[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;
	return (insn->mnemonic == ZYDIS_MNEMONIC_AND && ops[0].size == 8 &&
		ops[1].imm.value.u == 1) ||
	       (insn->mnemonic == ZYDIS_MNEMONIC_OR && !ops[1].imm.value.u);
}

static void execute(struct replay *replay, const ZydisDecodedInstruction *insn,
		    const ZydisDecodedOperand *ops)
{
	struct prologue *out = replay->out;
	struct bytes value = { 0 };
	s64 offset;

	if (changes_nothing(insn, ops))
		return;
	if (insn->mnemonic == ZYDIS_MNEMONIC_PUSH) {
		load(replay, &ops[0], &value);
		out->stack_offset[X86_SP] -= 8;
		prologue__store(out, out->stack_offset[X86_SP], value.at, 8, true,
				replay->next_insn);
	} else if (insn->operand_count_visible == 2 && ops[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		   makes_stack_address(replay, insn->mnemonic, ops, &offset)) {
		store(replay, &ops[0], &value);
		out->points_to_stack[general_reg(ops[0].reg.value)] = true;
		out->stack_offset[general_reg(ops[0].reg.value)] = offset;
	} else if (insn->operand_count_visible == 2 && is_move(insn->mnemonic)) {
		load(replay, &ops[1], &value);
		store(replay, &ops[0], &value);
	} else {
		for (size_t i = 0; i < insn->operand_count; i++)
			if (ops[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				store(replay, &ops[i], &value);
	}
}

static bool ends_replay(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *ops)
{
	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_POP:
	case ZYDIS_CATEGORY_STRINGOP:
		return true;
	default:
		/* The frame is being taken down. */
		return insn->mnemonic == ZYDIS_MNEMONIC_LEAVE ||
		       (insn->mnemonic == ZYDIS_MNEMONIC_ADD &&
			ops[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			general_reg(ops[0].reg.value) == X86_SP &&
			ops[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && ops[1].imm.value.s > 0);
	}
}

/* A variadic function saves its vector registers only if al says that some are used. */
static bool is_vector_test(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *ops)
{
	return insn->mnemonic == ZYDIS_MNEMONIC_TEST &&
	       ops[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ops[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ops[0].reg.value == ZYDIS_REGISTER_AL && ops[1].reg.value == ZYDIS_REGISTER_AL;
}

void arch__replay_prologue(const u8 *code, size_t size, struct prologue *prologue)
{
	struct replay replay = { .out = prologue };
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	bool tested_al = false;

	*prologue = (struct prologue){ .points_to_stack[X86_SP] = true };
	for (u32 reg = 0; reg < ARCH_NR_GENERAL_REGS; reg++)
		for (int i = 0; i < 8 && reg != X86_SP; i++)
			replay.regs[reg][i] = (struct byte_origin){ ORIGIN_REG, reg, i };
	for (size_t reg = 0; reg < NR_VECTORS; reg++)
		for (size_t i = 0; i < 16; i++)
			replay.vectors[reg][i].kind = ORIGIN_VECTOR;
	memcpy(prologue->first_in_reg, replay.regs, sizeof(replay.regs));

	for (int i = 0; i < MAX_INSNS && replay.next_insn < size; i++) {
		if (!decode_with_operands(code + replay.next_insn, size - replay.next_insn, &insn,
					  ops))
			break;
		replay.next_insn += insn.length;
		/* A call that comes first is to __fentry__, which keeps the registers. */
		if (insn.meta.category == ZYDIS_CATEGORY_CALL && replay.next_insn <= 10 &&
		    !prologue->stores.nr && !prologue->stack_offset[X86_SP])
			continue;
		if (tested_al && insn.mnemonic == ZYDIS_MNEMONIC_JZ && ops[0].imm.value.s > 0) {
			replay.next_insn += ops[0].imm.value.s;
			tested_al = false;
			continue;
		}
		if (ends_replay(&insn, ops))
			break;
		tested_al |= is_vector_test(&insn, ops) &&
			     replay.regs[X86_AX][0].kind == ORIGIN_REG &&
			     replay.regs[X86_AX][0].reg == X86_AX;
		execute(&replay, &insn, ops);
	}
	array__for_each(byte, &prologue->stores)
		byte->is_home_slot = is_home_slot(byte);
}
