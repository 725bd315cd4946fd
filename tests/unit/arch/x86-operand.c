// SPDX-License-Identifier: GPL-2.0-only
#include "../lib/harness.h"
#include "arch/operand.h"

TEST(operands_of_markers_are_understood)
{
	static const struct {
		const char *text;
		struct asm_operand operand;
	} cases[] = {
		{ "%edi", { .base = 5, .index = -1, .scale = 1 } },
		{ "%r10b", { .base = 10, .index = -1, .scale = 1 } },
		{ "%sil", { .base = 4, .index = -1, .scale = 1 } },
		{ "%ch", { .base = 2, .index = -1, .scale = 1, .first_bit = 8 } },
		{ "$-5", { .base = -1, .index = -1, .scale = 1, .displacement = -5 } },
		{ "-20(%rbp)", { true, 6, -1, 1, .displacement = -20 } },
		{ "(%rdi,%rsi,4)", { true, 5, 4, 4, .displacement = 0 } },
		{ "t(,%rax,8)", { true, -1, 0, 8, .symbol = "t" } },
		{ "16+g(%rip)", { true, -1, -1, 1, .displacement = 16, .symbol = "g" } },
	};
	static const char *const refused[] = {
		"%xmm0", "%fs:8", "8(%rip)", "(%eax)", "g@GOTPCREL(%rip)", "", "$", "1(%rax"
	};
	struct asm_operand operand;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct asm_operand *expected = &cases[i].operand;

		test__context("%s", cases[i].text);
		EXPECT_OK(arch__parse_operand(cases[i].text, &operand));
		EXPECT(operand.in_memory == expected->in_memory && operand.base == expected->base &&
		       operand.index == expected->index && operand.scale == expected->scale &&
		       operand.first_bit == expected->first_bit &&
		       operand.displacement == expected->displacement);
		EXPECT_STR(operand.symbol, expected->symbol);
		free(operand.symbol);
	}
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		test__context("%s", refused[i]);
		EXPECT_ERROR(arch__parse_operand(refused[i], &operand), refused[i]);
		free(operand.symbol);
	}
}
