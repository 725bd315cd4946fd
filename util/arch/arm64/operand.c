// SPDX-License-Identifier: GPL-2.0-only
/*
 * The operands that gcc and clang write in USDT notes:
 *
 *   x3, w3, xzr              a register
 *   42, #42                  a constant
 *   [x3], [sp, 8]            memory
 *   [x3, x1], [x3, w1, sxtw 2]
 *   [x3, #:lo12:table+8]     x3 has the 4 KiB page of that address, from an adrp
 */
#include "arch/operand.h"

#include "arch/arm64/dwarf-regs.h"
#include "arch/writes.h"
#include "base/text.h"

#define INSN_SIZE 4U
#define MAX_INDEX_SHIFT 4
#define MAX_INSNS_SEARCHED 256U

/* *BITS is the width that the name gives it. */
static int find_register(const char *name, u32 *bits)
{
	__autofree char *whole = xstrdup(name);
	int reg;

	*bits = *name == 'w' ? 32 : 64;
	if (*name == 'w')
		*whole = 'x';
	reg = arch__reg_by_name(whole);
	return reg == ARM64_PC ? NO_REG : reg;
}

static bool is_vector_register(const char *text)
{
	return *text && strchr("bhsdqvz", *text) && text[1] >= '0' && text[1] <= '9';
}

static bool parse_constant(const char *text, struct asm_operand *operand)
{
	text += *text == '#';
	return *text && asm_operand__add_sum(operand, text) && !operand->symbol;
}

/* What follows an index: "lsl 3", "sxtw 2" or "uxtw". It is NULL for a whole register as it is. */
static bool parse_extension(char *text, struct asm_operand *operand)
{
	const char *name = text ? strsep(&text, " ") : "lsl";
	u64 shift = 0;

	if (text && (!text__to_u64(text + (*text == '#'), &shift) || shift > MAX_INDEX_SHIFT))
		return false;
	operand->scale = 1U << shift;
	operand->is_index_signed = streq(name, "sxtw");
	if (operand->index_bits == 32)
		return streq(name, "sxtw") || streq(name, "uxtw");
	return streq(name, "lsl") || streq(name, "sxtx");
}

static bool parse_offset(char *text, struct asm_operand *operand)
{
	const char *offset = text__trim(strsep(&text, ","));
	const char *low_bits_of = text__after(offset + (*offset == '#'), ":lo12:");
	u32 bits;

	if (low_bits_of) {
		operand->base_is_page = true;
		return !text && asm_operand__add_sum(operand, low_bits_of) && operand->symbol;
	}
	operand->index = find_register(offset, &bits);
	if (operand->index == NO_REG)
		return !text && parse_constant(offset, operand);
	operand->index_bits = bits % 64;
	return operand->index != ARM64_SP &&
	       parse_extension(text ? text__trim(text) : NULL, operand);
}

/* TEXT is what follows the opening bracket. */
static bool parse_memory(char *text, struct asm_operand *operand)
{
	u32 bits;

	operand->in_memory = true;
	if (!text__ends_with(text, "]"))
		return false;
	text[strlen(text) - 1] = '\0';
	operand->base = find_register(text__trim(strsep(&text, ",")), &bits);
	return operand->base != NO_REG && bits == 64 && (!text || parse_offset(text, operand));
}

struct error *arch__parse_operand(const char *text, struct asm_operand *operand)
{
	__autofree char *copy = xstrdup(text);
	u32 bits;

	*operand = (struct asm_operand){ .base = find_register(text, &bits),
					 .index = NO_REG,
					 .scale = 1 };
	if (operand->base != NO_REG || streq(text, "xzr") || streq(text, "wzr"))
		return NULL;
	if (is_vector_register(text))
		return error__new(ENOTSUP, "it is in %s, a register that probes cannot see", text);
	if (strstr(text, "tprel_"))
		return error__new(ENOTSUP, "it is thread-local (%s), which probes cannot read",
				  text);
	if (*text == '[' ? parse_memory(copy + 1, operand) : parse_constant(text, operand))
		return NULL;
	return error__new(EINVAL, "its operand '%s' is not understood", text);
}

/* For an add, a load or a store that has REG and an unsigned constant: that constant. Else -1. */
static s64 offset_from(u32 word, int reg)
{
	u32 number = word >> 10 & 0xfff;
	bool is_quad = (word & 0x04800000) == 0x04800000;

	if ((int)(word >> 5 & 31) != reg)
		return -1;
	if ((word & 0xffc00000) == 0x91000000)
		return number;
	return (word & 0x3b000000) == 0x39000000 ? (s64)number << (is_quad ? 4 : word >> 30) : -1;
}

/* Follows the straight code before or after ADDR, for as long as REG keeps its value. */
static s64 search_for_use(struct code_span code, u64 addr, int reg, bool is_forward)
{
	size_t at = addr - code.addr;

	for (u32 i = 0; i < MAX_INSNS_SEARCHED; i++) {
		struct insn_writes writes;
		struct insn insn;
		bool is_last;
		s64 offset;
		u32 word;

		at = is_forward ? at + INSN_SIZE : at - INSN_SIZE;
		if (at >= code.size ||
		    !arch__decode_insn(code.bytes + at, code.size - at, code.addr + at, &insn))
			break;
		memcpy(&word, code.bytes + at, sizeof(word));
		arch__insn_writes(code.bytes + at, code.size - at, &writes);
		is_last = regmask__has(writes.regs, reg) ||
			  (insn.flow != INSN_PLAIN && insn.flow != INSN_BRANCH);
		offset = offset_from(word, reg);
		if (offset >= 0 && (is_forward || !is_last))
			return offset;
		if (is_last)
			break;
	}
	return -1;
}

s64 arch__find_offset_in_page(struct code_span code, u64 addr, int reg)
{
	s64 before = search_for_use(code, addr, reg, false);
	s64 after = search_for_use(code, addr, reg, true);

	return before >= 0 && after >= 0 && before != after ? -1 : max(before, after);
}
