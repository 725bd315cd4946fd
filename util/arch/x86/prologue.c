// SPDX-License-Identifier: GPL-2.0-only
#include "arch/prologue.h"
#include "arch/abi.h"
#include "arch/writes.h"
#include "arch/x86/zydis.h"

#define MAX_INSNS 256
#define MAX_OPERAND 64
#define NR_VECTORS 16
#define REG_BP 6
#define REG_SP 7
/* Aligning the stack moves it by an unknown amount; any that keeps the two parts apart will do. */
#define ALIGNMENT_GAP (1LL << 40)

struct bytes {
	struct byte_origin at[MAX_OPERAND];
};

struct machine {
	struct prologue *out;
	struct byte_origin regs[PROLOGUE_NR_REGS][8];
	struct byte_origin vectors[NR_VECTORS][16];
	bool is_written[PROLOGUE_NR_REGS];
	size_t next_insn;
};

static int vector_reg(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_ZMM0 || reg >= ZYDIS_REGISTER_ZMM0 + NR_VECTORS)
		return -1;
	return reg - ZYDIS_REGISTER_ZMM0;
}

static size_t first_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static size_t operand_size(const ZydisDecodedOperand *op)
{
	return min(op->size / 8, MAX_OPERAND);
}

static bool stack_address(const struct machine *machine, const ZydisDecodedOperand *op, s64 *offset)
{
	int base = op->type == ZYDIS_OPERAND_TYPE_MEMORY ? general_reg(op->mem.base) : -1;

	if (base < 0 || op->mem.index != ZYDIS_REGISTER_NONE ||
	    !machine->out->points_to_stack[base])
		return false;
	*offset = machine->out->stack_offset[base] + op->mem.disp.value;
	return true;
}

static struct stored_byte *find_store(const struct prologue *prologue, s64 offset)
{
	array__for_each(store, &prologue->stores)
		if (store->offset == offset)
			return store;
	return NULL;
}

static struct byte_origin untouched_stack(s64 offset)
{
	return (struct byte_origin){ offset >= arch__entry_cfa_offset() ? ORIGIN_STACK :
									  ORIGIN_UNKNOWN,
				     0, offset };
}

/* With ms_abi, the caller leaves room in which the function stores cx, dx, r8 and r9. */
static bool is_home_slot(const struct stored_byte *store)
{
	static const u32 regs[] = { 2, 1, 8, 9 };
	u64 slot = (store->offset - arch__entry_cfa_offset()) / 8;

	return slot < ARRAY_SIZE(regs) &&
	       (store->first.kind == ORIGIN_VECTOR ||
		(store->first.kind == ORIGIN_REG && store->first.reg == regs[slot]));
}

struct byte_origin prologue__stack_origin(const struct prologue *prologue, s64 offset)
{
	const struct stored_byte *store = find_store(prologue, offset);

	if (store && (offset < arch__entry_cfa_offset() || is_home_slot(store)))
		return store->first;
	return untouched_stack(offset);
}

static void load(const struct machine *machine, const ZydisDecodedOperand *op, struct bytes *value)
{
	size_t size = operand_size(op);
	s64 offset;

	if (stack_address(machine, op, &offset)) {
		for (size_t i = 0; i < size; i++) {
			const struct stored_byte *store = find_store(machine->out, offset + i);

			value->at[i] = store ? store->last : untouched_stack(offset + i);
		}
	} else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && general_reg(op->reg.value) >= 0) {
		memcpy(value->at,
		       machine->regs[general_reg(op->reg.value)] + first_byte(op->reg.value),
		       size * sizeof(*value->at));
	} else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && vector_reg(op->reg.value) >= 0) {
		memcpy(value->at, machine->vectors[vector_reg(op->reg.value)],
		       min(size, (size_t)16) * sizeof(*value->at));
	}
}

static void store_on_stack(struct machine *machine, s64 offset, size_t size,
			   const struct bytes *value, bool is_push)
{
	for (size_t i = 0; i < size; i++) {
		struct stored_byte *store = find_store(machine->out, offset + i);

		if (!store) {
			store = array__push(&machine->out->stores);
			*store = (struct stored_byte){ offset + i, .is_pushed = true };
		}
		store->last = value->at[i];
		if (is_push || !store->is_pushed)
			continue;
		store->first = value->at[i];
		store->is_pushed = false;
		if (store->first.kind != ORIGIN_UNKNOWN)
			machine->out->stores_end = machine->next_insn;
	}
}

static void store(struct machine *machine, const ZydisDecodedOperand *op, const struct bytes *value)
{
	int reg = op->type == ZYDIS_OPERAND_TYPE_REGISTER ? general_reg(op->reg.value) : -1;
	size_t size = operand_size(op);
	s64 offset;

	if (stack_address(machine, op, &offset)) {
		store_on_stack(machine, offset, size, value, false);
	} else if (reg >= 0) {
		if (size >= 4)
			memset(machine->regs[reg], 0, sizeof(machine->regs[reg]));
		memcpy(machine->regs[reg] + first_byte(op->reg.value), value->at,
		       size * sizeof(*value->at));
		machine->out->points_to_stack[reg] = false;
		if (!machine->is_written[reg])
			memcpy(machine->out->first_in_reg[reg], machine->regs[reg],
			       sizeof(machine->regs[reg]));
		machine->is_written[reg] = true;
	} else if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && vector_reg(op->reg.value) >= 0) {
		memcpy(machine->vectors[vector_reg(op->reg.value)], value->at,
		       sizeof(machine->vectors[0]));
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
static bool makes_stack_address(const struct machine *machine, ZydisMnemonic mnemonic,
				const ZydisDecodedOperand *ops, s64 *offset)
{
	const struct prologue *out = machine->out;
	int to = general_reg(ops[0].reg.value), from;

	if (to < 0 || ops[0].size != 64)
		return false;
	if (mnemonic == ZYDIS_MNEMONIC_LEA)
		return stack_address(machine, &ops[1], offset);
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
	else if (mnemonic == ZYDIS_MNEMONIC_AND && to == REG_SP)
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

static void execute(struct machine *machine, const ZydisDecodedInstruction *insn,
		    const ZydisDecodedOperand *ops)
{
	struct prologue *out = machine->out;
	struct bytes value = { 0 };
	s64 offset;

	if (changes_nothing(insn, ops))
		return;
	if (insn->mnemonic == ZYDIS_MNEMONIC_PUSH) {
		load(machine, &ops[0], &value);
		out->stack_offset[REG_SP] -= 8;
		store_on_stack(machine, out->stack_offset[REG_SP], 8, &value, true);
	} else if (insn->operand_count_visible == 2 && ops[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		   makes_stack_address(machine, insn->mnemonic, ops, &offset)) {
		store(machine, &ops[0], &value);
		out->points_to_stack[general_reg(ops[0].reg.value)] = true;
		out->stack_offset[general_reg(ops[0].reg.value)] = offset;
	} else if (insn->operand_count_visible == 2 && is_move(insn->mnemonic)) {
		load(machine, &ops[1], &value);
		store(machine, &ops[0], &value);
	} else {
		for (size_t i = 0; i < insn->operand_count; i++)
			if (ops[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				store(machine, &ops[i], &value);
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
			general_reg(ops[0].reg.value) == REG_SP &&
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
	struct machine machine = { .out = prologue };
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;
	bool tested_al = false;

	*prologue = (struct prologue){ .points_to_stack[REG_SP] = true };
	for (u32 reg = 0; reg < PROLOGUE_NR_REGS; reg++)
		for (int i = 0; i < 8 && reg != REG_SP; i++)
			machine.regs[reg][i] = (struct byte_origin){ ORIGIN_REG, reg, i };
	for (size_t reg = 0; reg < NR_VECTORS; reg++)
		for (size_t i = 0; i < 16; i++)
			machine.vectors[reg][i].kind = ORIGIN_VECTOR;
	memcpy(prologue->first_in_reg, machine.regs, sizeof(machine.regs));

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (int i = 0; i < MAX_INSNS && machine.next_insn < size; i++) {
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + machine.next_insn,
							 size - machine.next_insn, &insn, ops)))
			break;
		machine.next_insn += insn.length;
		/* A call before all else is to the profiler's hook, which keeps the registers. */
		if (insn.meta.category == ZYDIS_CATEGORY_CALL && machine.next_insn <= 10 &&
		    !prologue->stores.nr && !prologue->stack_offset[REG_SP])
			continue;
		if (tested_al && insn.mnemonic == ZYDIS_MNEMONIC_JZ && ops[0].imm.value.s > 0) {
			machine.next_insn += ops[0].imm.value.s;
			tested_al = false;
			continue;
		}
		if (ends_replay(&insn, ops))
			break;
		tested_al |= is_vector_test(&insn, ops) && machine.regs[0][0].kind == ORIGIN_REG &&
			     !machine.regs[0][0].reg;
		execute(&machine, &insn, ops);
	}
}

void prologue__release(struct prologue *prologue)
{
	array__release(&prologue->stores);
}

static u32 reg_bit(ZydisRegister reg)
{
	int number = general_reg(reg);

	return number < 0 ? 0 : 1U << number;
}

static u32 regs_read(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *ops,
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

void arch__insn_writes(const u8 *code, size_t size, struct insn_writes *writes)
{
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	*writes = (struct insn_writes){ .base = -1, .from_reg = -1 };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &insn, ops))) {
		writes->regs = writes->size = UINT32_MAX;
		return;
	}
	for (const ZydisDecodedOperand *op = ops; op < ops + insn.operand_count; op++) {
		writes->read_regs |= regs_read(&insn, ops, op);
		if (!(op->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (op->type == ZYDIS_OPERAND_TYPE_REGISTER)
			writes->regs |= reg_bit(op->reg.value);
		if (op->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		writes->size = max(op->size / 8, 1);
		writes->offset = op->mem.disp.value;
		if (op->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT && !op->mem.index)
			writes->base = general_reg(op->mem.base);
	}
	if (writes->size && insn.mnemonic == ZYDIS_MNEMONIC_MOV &&
	    ops[1].type == ZYDIS_OPERAND_TYPE_REGISTER && !first_byte(ops[1].reg.value))
		writes->from_reg = general_reg(ops[1].reg.value);
}

bool arch__stores_outside_stack(const u8 *code, size_t size)
{
	struct insn_writes writes;

	arch__insn_writes(code, size, &writes);
	return writes.size && !(writes.regs & 1U << REG_SP) && writes.base != REG_SP &&
	       (writes.base != REG_BP || writes.offset >= 0);
}
