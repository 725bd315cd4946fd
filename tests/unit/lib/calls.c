// SPDX-License-Identifier: GPL-2.0-only
#include "calls.h"

#include "base/strbuf.h"

static int vector_number(int reg)
{
	int number = 0;

	while (arch__is_vector_reg(reg - number - 1))
		number++;
	return number;
}

static void describe(struct abi_location location, struct strbuf *out)
{
	strbuf__addstr(out, location.by_address ? "*" : "");
	if (location.kind == ABI_UNKNOWN)
		strbuf__addch(out, '?');
	if (location.kind == ABI_ON_STACK)
		strbuf__addf(out, "sp+%d", (int)location.stack_offset);
	for (u32 i = 0; i < location.nr_regs; i++) {
		int reg = location.regs[i];

		strbuf__addstr(out, i ? ":" : "");
		if (arch__is_vector_reg(reg))
			strbuf__addf(out, "v%d", vector_number(reg));
		else
			strbuf__addstr(out, reg == NO_REG ? "-" : arch__reg_name(reg));
	}
}

void expect_call(const char *expected, const struct abi_shape *shapes, size_t nr)
{
	struct abi_cursor cursor = arch__begin_args(shapes);
	STRBUF(text);

	if (shapes->size)
		describe(arch__locate_result(shapes), &text);
	strbuf__addch(&text, '(');
	for (size_t i = 1; i < nr; i++) {
		strbuf__addstr(&text, i > 1 ? " " : "");
		describe(arch__assign_arg(&cursor, &shapes[i]), &text);
	}
	strbuf__addch(&text, ')');
	EXPECT_STR(text.data, expected);
}
