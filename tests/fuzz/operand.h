/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TESTS_FUZZ_OPERAND_H
#define PERF_BPF_TESTS_FUZZ_OPERAND_H

#include "arch/operand.h"
#include "fuzz.h"

/* It is inline, so that each architecture's target calls that architecture's parser. */
static inline void fuzz__parse_operand(const char *text)
{
	struct asm_operand operand = { 0 };

	if (succeeds(arch__parse_operand(text, &operand))) {
		REQUIRE(operand.base == NO_REG || arch__reg_offset(operand.base) >= 0);
		REQUIRE(operand.index == NO_REG || arch__reg_offset(operand.index) >= 0);
		REQUIRE(!operand.base_is_page || (operand.symbol && operand.base != NO_REG));
	}
	free(operand.symbol);
}

#endif
