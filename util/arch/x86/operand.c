// SPDX-License-Identifier: GPL-2.0-only
#include "arch/operand.h"

#include "arch/regs.h"
#include "base/text.h"

/* Any of the names of a part of a general register: rax, eax, ax, al, ah, sil, r8d, r8w, r8b. */
static int find_register(const char *text, u32 *first_bit)
{
	__autofree char *name = xstrdup(text + (*text == 'e'));
	size_t len = strlen(name);

	if (len == 2 && strchr("abcd", name[0]) && strchr("lh", name[1])) {
		*first_bit = name[1] == 'h' ? 8 : 0;
		name[1] = 'x';
	} else if (len > 2 && strchr("dwbl", name[len - 1])) {
		name[len - 1] = '\0';
	}
	return arch__reg_by_name(name);
}

/* An address is formed from whole registers. An empty TEXT is none. */
static bool parse_address_register(char *text, int *reg)
{
	text = text ? text__trim(text) : NULL;
	if (!text || !*text)
		return true;
	*reg = text__after(text, "%r") ? arch__reg_by_name(text + 1) : NO_REG;
	return *reg != NO_REG;
}

/* SUM(BASE,INDEX,SCALE), where any part may be left out. */
static bool parse_memory(char *text, struct asm_operand *operand)
{
	const char *sum = strsep(&text, "(");
	u64 scale = 1;

	operand->in_memory = true;
	if (!asm_operand__add_sum(operand, sum))
		return false;
	if (!text)
		return *sum;
	if (!text__ends_with(text, ")"))
		return false;
	text[strlen(text) - 1] = '\0';
	if (!parse_address_register(strsep(&text, ","), &operand->base) ||
	    !parse_address_register(strsep(&text, ","), &operand->index) ||
	    (text && !text__to_u64(text__trim(text), &scale)) || scale > 8)
		return false;
	operand->scale = scale;
	if (operand->base != (int)arch__ip_reg())
		return true;
	/* "symbol(%rip)" is the symbol itself. */
	operand->base = NO_REG;
	return operand->symbol;
}

struct error *arch__parse_operand(const char *text, struct asm_operand *operand)
{
	__autofree char *copy = xstrdup(text);
	bool ok;

	*operand = (struct asm_operand){ .base = NO_REG, .index = NO_REG, .scale = 1 };
	if (text__after(text, "%fs:") || text__after(text, "%gs:"))
		return error__new(ENOTSUP, "it is thread-local (%s), which probes cannot read",
				  text);
	if (*text == '%') {
		operand->base = find_register(text + 1, &operand->first_bit);
		if (operand->base == NO_REG)
			return error__new(ENOTSUP, "it is in %s, a register that probes cannot see",
					  text);
		return NULL;
	}
	ok = *text == '$' ? text[1] && asm_operand__add_sum(operand, text + 1) :
			    parse_memory(copy, operand);
	return ok ? NULL : error__new(EINVAL, "its operand '%s' is not understood", text);
}

s64 arch__find_offset_in_page(struct code_span code __maybe_unused, u64 addr __maybe_unused,
			      int reg __maybe_unused)
{
	return -1;
}
