// SPDX-License-Identifier: GPL-2.0-only
#include <emmintrin.h>
#include <string.h>

#include "arch/jumps.h"
#include "arch/x86/zydis.h"

#define BLOCK sizeof(__m128i)
/* How far past an opcode its distance or constant can end. */
#define FAR_REACH 6
#define SHORT_REACH 130
/* Decoding from a wrong byte nearly always resynchronises within this many bytes. */
#define RUN_UP 40

bool arch__decode_jump(struct code_span code, size_t at, struct jump *jump)
{
	ZydisDecodedInstruction raw;
	ZydisDecoder decoder;
	bool is_indirect;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	if (at >= code.size || !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
				       &decoder, NULL, code.bytes + at, code.size - at, &raw)))
		return false;
	is_indirect = raw.mnemonic == ZYDIS_MNEMONIC_JMP && !raw.raw.imm[0].is_relative;
	*jump = (struct jump){
		.size = raw.length,
		.is_computed = is_indirect && (raw.raw.modrm.mod || raw.raw.modrm.rm != 5),
		.ends_flow = raw.mnemonic == ZYDIS_MNEMONIC_JMP ||
			     raw.mnemonic == ZYDIS_MNEMONIC_RET ||
			     raw.mnemonic == ZYDIS_MNEMONIC_UD2,
	};
	if (raw.raw.imm[0].is_relative && raw.mnemonic != ZYDIS_MNEMONIC_CALL)
		jump->target = code.addr + at + raw.length + raw.raw.imm[0].value.s;
	return true;
}

static __m128i matches(__m128i bytes, u8 mask, u8 value)
{
	return _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8((char)mask)),
			      _mm_set1_epi8((char)value));
}

static s32 word_at(const u8 *bytes)
{
	s32 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Any four bytes may be an address. */
static __always_inline void mark_constants(const u8 *bytes, struct addr_marks marks)
{
	u32 __attribute__((vector_size(BLOCK))) words;
	__m128i found = _mm_setzero_si128();

	for (size_t at = 0; at < sizeof(u32); at++) {
		memcpy(&words, bytes + at, sizeof(words));
		found |=
			(__m128i)(words - (u32)marks.first < (u32)min(marks.size, (u64)UINT32_MAX));
	}
	for (size_t at = 0; at < BLOCK && _mm_movemask_epi8(found); at++)
		addr_marks__set(&marks, (u32)word_at(bytes + at));
}

static __always_inline void mark_block(const u8 *bytes, u64 addr, bool is_fixed,
				       struct addr_marks marks)
{
	__m128i first = _mm_loadu_si128((const __m128i *)bytes);
	__m128i second = _mm_loadu_si128((const __m128i *)(bytes + 1));
	/* call and jmp; a branch, lea and xbegin, which take two bytes */
	u32 ones = _mm_movemask_epi8(matches(first, 0xfe, 0xe8));
	u32 twos = _mm_movemask_epi8((matches(first, 0xff, 0x0f) & matches(second, 0xf0, 0x80)) |
				     (matches(first, 0xff, 0x8d) & matches(second, 0xc7, 0x05)) |
				     (matches(first, 0xff, 0xc7) & matches(second, 0xff, 0xf8)));

	for (u32 starts = ones << 1 | twos << 2; starts; starts &= starts - 1) {
		int at = __builtin_ctz(starts);

		addr_marks__set(&marks, addr + at + sizeof(s32) + word_at(bytes + at));
	}
	if (is_fixed)
		mark_constants(bytes, marks);
}

void arch__mark_far_targets(struct code_span code, bool is_fixed, const struct addr_marks *marks)
{
	size_t at = 0;

	for (; at + BLOCK + FAR_REACH <= code.size; at += BLOCK)
		mark_block(code.bytes + at, code.addr + at, is_fixed, *marks);
	for (; at < code.size; at += BLOCK) {
		u8 padded[BLOCK + FAR_REACH] = { 0 };

		memcpy(padded, code.bytes + at, code.size - at);
		mark_block(padded, code.addr + at, is_fixed, *marks);
	}
}

/*
 * Whether an instruction can start at offset AT or, with IS_JUMP, a short jump have its opcode
 * there. An instruction has at most 15 bytes, so one of any 15 consecutive bytes starts a real
 * one. Decoding on from each of the 15 therefore meets every real instruction after them.
 */
static bool may_be_at(struct code_span code, size_t at, bool is_jump)
{
	bool starts[RUN_UP + 1 + ZYDIS_MAX_INSTRUCTION_LENGTH] = { 0 };
	size_t first = at > RUN_UP ? at - RUN_UP : 0;

	memset(starts, true, ZYDIS_MAX_INSTRUCTION_LENGTH);
	for (size_t i = 0; first + i <= at; i++) {
		struct jump jump;

		if (!starts[i])
			continue;
		if (!arch__decode_jump(code, first + i, &jump))
			jump = (struct jump){ .size = 1 };
		if (is_jump ? jump.target && first + i + jump.size == at + 2 : first + i == at)
			return true;
		starts[i + jump.size] = true;
	}
	return false;
}

bool arch__may_start_insn(struct code_span code, size_t at)
{
	return may_be_at(code, at, false);
}

bool arch__may_hop_into(struct code_span code, u64 first, u64 last)
{
	size_t from = first - code.addr, to = last - code.addr;
	size_t end = min(to + SHORT_REACH, code.size - 1);

	for (size_t at = from > SHORT_REACH ? from - SHORT_REACH : 0; at < end; at++) {
		u8 opcode = code.bytes[at];

		/* A branch, jmp, or one of loop and jrcxz. */
		if (at + 2 + (s8)code.bytes[at + 1] - from <= to - from &&
		    ((opcode & 0xf0) == 0x70 || opcode == 0xeb || (opcode & 0xfc) == 0xe0) &&
		    may_be_at(code, at, true))
			return true;
	}
	return false;
}

/* What a register holds on the way to a jump through a table. */
struct table_value {
	enum {
		HOLDS_OTHER,
		HOLDS_DISTANCE,
		HOLDS_TARGET
	} kind;
	u64 table;
};

static struct table_value value_of(const ZydisDecodedOperand *op, const struct table_value *regs)
{
	bool is_indexed = op->type == ZYDIS_OPERAND_TYPE_MEMORY && op->mem.index;

	if (op->type == ZYDIS_OPERAND_TYPE_REGISTER && general_reg(op->reg.value) >= 0)
		return regs[general_reg(op->reg.value)];
	if (is_indexed && op->size == 32 && op->mem.scale == 4)
		return (struct table_value){ HOLDS_DISTANCE, 0 };
	if (is_indexed && op->size == 64 && op->mem.scale == 8 && !op->mem.base &&
	    op->mem.disp.value)
		return (struct table_value){ HOLDS_TARGET, op->mem.disp.value };
	return (struct table_value){ 0 };
}

bool arch__is_table_jump(struct code_span code, size_t from, size_t at, struct table_layout *table)
{
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	struct table_value regs[16] = { 0 }, value;
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (;; from += insn.length) {
		if (from > at ||
		    !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes + from,
							 code.size - from, &insn, ops)))
			return false;
		if (from == at)
			break;
		if (!insn.operand_count_visible || ops->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    general_reg(ops->reg.value) < 0 ||
		    !(ops->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		value = (struct table_value){ 0 };
		if (insn.mnemonic == ZYDIS_MNEMONIC_MOVSXD || insn.mnemonic == ZYDIS_MNEMONIC_MOV)
			value = value_of(&ops[1], regs);
		else if (insn.mnemonic == ZYDIS_MNEMONIC_ADD &&
			 (value_of(&ops[0], regs).kind == HOLDS_DISTANCE ||
			  value_of(&ops[1], regs).kind == HOLDS_DISTANCE))
			value.kind = HOLDS_TARGET;
		regs[general_reg(ops->reg.value)] = value;
	}
	value = value_of(ops, regs);
	*table = (struct table_layout){ .addr = value.table,
					.entry_size = value.table ? sizeof(u64) : sizeof(s32),
					.is_signed = true };
	return value.kind == HOLDS_TARGET;
}

bool arch__may_jump_to(const u8 *code, size_t size, u64 addr, u64 target)
{
	for (size_t i = 0; i + 2 <= size; i++) {
		bool is_short =
			code[i] == 0xeb || (code[i] & 0xf0) == 0x70 || (code[i] & 0xfc) == 0xe0;
		bool is_near =
			code[i] == 0xe9 || (i && code[i - 1] == 0x0f && (code[i] & 0xf0) == 0x80);
		s32 distance;

		if (is_short && addr + i + 2 + (s8)code[i + 1] == target)
			return true;
		if (!is_near || i + 5 > size)
			continue;
		memcpy(&distance, code + i + 1, sizeof(distance));
		if (addr + i + 5 + distance == target)
			return true;
	}
	return false;
}

bool arch__may_call(const u8 *code, size_t size, u64 addr, u64 target)
{
	for (size_t i = 0; i + 5 <= size; i++) {
		s32 distance;

		memcpy(&distance, code + i + 1, sizeof(distance));
		if (code[i] == 0xe8 && addr + i + 5 + distance == target)
			return true;
	}
	return false;
}
