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

#include "arch/arm64/code/a64.h"
#include "base/text.h"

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

/* For an add, a load or a store that has REG and a constant within a page: that one. Else -1. */
static s64 offset_from(const struct a64 *insn, int reg)
{
	bool has_offset =
		insn->op == A64_ADD_IMM || (a64__has_plain_address(insn) && !insn->has_writeback);

	return has_offset && insn->rn == reg && (u64)insn->imm < A64_PAGE_SIZE ? insn->imm : -1;
}

/*
 * Follows the straight code before or after ADDR, for as long as REG keeps its value. A compiler
 * does not know that two addresses share a page, so each use of that value is for the same one.
 */
static s64 search_for_use(struct code_span code, u64 addr, int reg, bool is_forward)
{
	size_t at = addr - code.addr;
	struct a64 insn;

	for (u32 i = 0; i < MAX_INSNS_SEARCHED; i++) {
		bool is_last;

		at = is_forward ? at + A64_SIZE : at - A64_SIZE;
		if (at >= code.size || !a64__decode_at(code, at, &insn))
			break;
		is_last = regmask__has(insn.writes, reg) || a64__ends_flow(&insn) ||
			  insn.op == A64_CALL;
		if (offset_from(&insn, reg) >= 0 && (is_forward || !is_last))
			return offset_from(&insn, reg);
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
