// SPDX-License-Identifier: GPL-2.0-only
#include "arch/prologue.h"

#include "arch/arm64/code/a64.h"

#define MAX_INSNS 256
#define NR_VECTORS 32
#define FIRST_CALLEE_SAVED 19
/* Where gcc's -fstack-clash-protection stores a zero to touch a new page. */
#define STACK_PROBE_OFFSET 1024
/* Aligning the stack moves it by an unknown amount. Any will do that keeps the offsets distinct. */
#define ALIGNMENT_GAP (1LL << 40)

/* What a register holds. */
struct content {
	struct byte_origin bytes[16];
	enum {
		IS_OTHER,
		IS_CONSTANT,
		IS_STACK_ADDRESS,
	} kind;
	u64 number; /* the constant, or the offset in the stack */
};

struct replay {
	struct prologue *out;
	struct content regs[ARCH_NR_GENERAL_REGS], vectors[NR_VECTORS];
	regmask_t written;
	size_t next_insn;
};

static struct content get(const struct replay *replay, int reg)
{
	if (reg == NO_REG)
		return (struct content){ .kind = IS_CONSTANT };
	return reg >= ARM64_V0 ? replay->vectors[reg - ARM64_V0] : replay->regs[reg];
}

static void set(struct replay *replay, int reg, struct content value)
{
	struct prologue *out = replay->out;

	if (reg >= ARM64_V0)
		replay->vectors[reg - ARM64_V0] = value;
	if (!regmask__of(reg))
		return;
	replay->regs[reg] = value;
	out->points_to_stack[reg] = value.kind == IS_STACK_ADDRESS;
	out->stack_offset[reg] = (s64)value.number;
	if (!regmask__has(replay->written, reg))
		memcpy(out->first_in_reg[reg], value.bytes, sizeof(out->first_in_reg[reg]));
	replay->written |= regmask__of(reg);
}

static struct content low_bytes(struct content value, size_t size)
{
	struct content low = { 0 };

	if (size == sizeof(u64) || (value.kind == IS_CONSTANT && value.number <= UINT32_MAX)) {
		low.kind = value.kind;
		low.number = value.number;
	}
	memcpy(low.bytes, value.bytes, size * sizeof(*low.bytes));
	return low;
}

static struct content plus(struct content value, u64 addend)
{
	return (struct content){ .kind = value.kind, .number = value.number + addend };
}

/* A bool is masked with 1 before it is stored. */
static struct content masked(struct content value, u64 mask)
{
	struct content result = { 0 };

	if (value.kind == IS_STACK_ADDRESS && (s64)mask < 0)
		return plus(value, -ALIGNMENT_GAP);
	for (size_t i = 0; i < sizeof(mask); i++) {
		if ((u8)(mask >> 8 * i) == 0xff || (!i && mask == 1))
			result.bytes[i] = value.bytes[i];
	}
	return result;
}

/* Compilers take a small struct apart, and put it together, with fields of whole bytes. */
static struct content bitfield(const struct replay *replay, const struct a64 *insn)
{
	u32 rotation = a64__bits(insn->word, 16, 6), top = a64__bits(insn->word, 10, 6);
	bool keeps_rest = a64__bits(insn->word, 29, 2) == 1;
	struct content from = get(replay, insn->rn), result = { 0 };

	if (rotation % 8 || top % 8 != 7 || max(rotation, top) >= 8U * insn->size)
		return result;
	if (keeps_rest)
		memcpy(result.bytes, get(replay, insn->rd).bytes, insn->size * sizeof(*from.bytes));
	for (u32 i = top >= rotation ? rotation / 8 : 0; i <= top / 8; i++)
		result.bytes[(i + insn->size - rotation / 8) % insn->size] = from.bytes[i];
	return result;
}

/* What an instruction that is no load or store leaves in its first register. */
static struct content result_of(const struct replay *replay, const struct a64 *insn)
{
	struct content first = get(replay, insn->rn), second = get(replay, insn->rm);
	struct content old = get(replay, insn->rd), unknown = { 0 };

	switch (insn->op) {
	case A64_MOVE:
		return low_bytes(first, insn->size);
	case A64_MOVE_IMM:
		return (struct content){ .kind = IS_CONSTANT, .number = insn->imm };
	case A64_MOVE_KEEP:
		old.number &= ~(0xffffULL << insn->shift);
		return old.kind == IS_CONSTANT ? plus(old, (u64)insn->imm << insn->shift) : unknown;
	case A64_ADD_IMM:
		return low_bytes(plus(first, insn->imm), insn->size);
	case A64_ADD_REG:
	case A64_SUB_REG:
		if (second.kind != IS_CONSTANT || insn->rm_size != sizeof(u64))
			return unknown;
		second.number <<= insn->shift;
		return plus(first, insn->op == A64_ADD_REG ? second.number : -second.number);
	case A64_AND_IMM:
		return masked(first, insn->imm);
	case A64_AND_REG:
		return second.kind == IS_CONSTANT ?
			       low_bytes(masked(first, second.number), insn->size) :
			       unknown;
	case A64_BITFIELD:
		return bitfield(replay, insn);
	case A64_FLOAT:
		/* What is made of a vector register's bytes is no easier to read than they are. */
		return insn->rn >= ARM64_V0 && insn->rd < ARM64_V0 ? low_bytes(first, insn->size) :
								     unknown;
	default:
		return unknown;
	}
}

/* Whether the store only saves a register for the caller, or touches the stack. */
static bool is_push(const struct replay *replay, const struct a64 *insn, int reg)
{
	if (reg == NO_REG)
		return insn->rn == ARM64_SP && insn->imm == STACK_PROBE_OFFSET;
	if (reg >= ARM64_V0)
		return reg >= ARM64_V0 + 8 && reg < ARM64_V0 + 16;
	return reg >= FIRST_CALLEE_SAVED && !regmask__has(replay->written, reg);
}

static void transfer(struct replay *replay, const struct a64 *insn)
{
	struct content base = get(replay, insn->rn);
	bool is_on_stack = a64__has_plain_address(insn) && base.kind == IS_STACK_ADDRESS;

	for (int i = 0; i <= a64__is_pair(insn); i++) {
		u64 offset = base.number + insn->imm + (u64)i * insn->size;
		int reg = i ? insn->rd2 : insn->rd;
		struct content value = { 0 };

		if (insn->op == A64_LOAD) {
			for (size_t at = 0; at < insn->size && is_on_stack; at++)
				value.bytes[at] = prologue__load(replay->out, (s64)(offset + at));
			set(replay, reg, value);
		} else if (is_on_stack) {
			prologue__store(replay->out, (s64)offset, get(replay, reg).bytes,
					insn->size, is_push(replay, insn, reg), replay->next_insn);
		}
	}
	if (insn->has_writeback)
		set(replay, insn->rn, insn->size ? plus(base, insn->step) : (struct content){ 0 });
}

static void execute(struct replay *replay, const struct a64 *insn)
{
	struct content result;

	if (insn->op == A64_LOAD || insn->op == A64_STORE) {
		transfer(replay, insn);
		return;
	}
	result = result_of(replay, insn);
	for (int reg = 0; reg < ARCH_NR_GENERAL_REGS; reg++) {
		if (regmask__has(insn->writes, reg))
			set(replay, reg, reg == insn->rd ? result : (struct content){ 0 });
	}
	if (insn->rd >= ARM64_V0)
		set(replay, insn->rd, result);
}

/* It ends at the first branch, where the frame is taken down, and at what may store anywhere. */
static bool ends_replay(const u8 *code, const struct a64 *raw)
{
	struct insn insn;

	return !arch__decode_insn(code, A64_SIZE, 0, &insn) || insn.flow != INSN_PLAIN ||
	       insn.sp == SP_RAISED || insn.sp == SP_FROM_FRAME || raw->op == A64_UNKNOWN;
}

void arch__replay_prologue(const u8 *code, size_t size, struct prologue *prologue)
{
	const struct code_span span = { code, min(size, (size_t)MAX_INSNS * A64_SIZE), 0 };
	struct replay replay = { .out = prologue, .regs[ARM64_SP].kind = IS_STACK_ADDRESS };
	struct a64 insn;

	*prologue = (struct prologue){ .points_to_stack[ARM64_SP] = true };
	for (u32 reg = 0; reg < ARM64_SP; reg++) {
		for (int i = 0; i < 8; i++) {
			replay.regs[reg].bytes[i] = (struct byte_origin){ ORIGIN_REG, reg, i };
			prologue->first_in_reg[reg][i] = replay.regs[reg].bytes[i];
		}
	}
	for (size_t reg = 0; reg < NR_VECTORS; reg++) {
		for (size_t i = 0; i < 16; i++)
			replay.vectors[reg].bytes[i].kind = ORIGIN_VECTOR;
	}
	while (a64__decode_at(span, replay.next_insn, &insn) &&
	       !ends_replay(code + replay.next_insn, &insn)) {
		replay.next_insn += A64_SIZE;
		execute(&replay, &insn);
	}
}
