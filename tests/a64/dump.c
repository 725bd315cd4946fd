// SPDX-License-Identifier: GPL-2.0-only
/* Prints what the decoder makes of each word of its input, for judge.py. */
#include <inttypes.h>
#include <stdio.h>

#include "arch/arm64/code/a64.h"

static const char *kind_of(const struct a64 *insn)
{
	switch (insn->op) {
	case A64_UNKNOWN:
	case A64_UNDEFINED:
		return "unknown";
	case A64_SVE:
		return "sve";
	case A64_LOAD_EXCLUSIVE:
	case A64_STORE_EXCLUSIVE:
		return "exclusive";
	case A64_ADD_IMM:
	case A64_AND_IMM:
	case A64_MOVE_IMM:
	case A64_MOVE_KEEP:
		return "immediate";
	default:
		return a64__has_plain_address(insn) ? "access" : "other";
	}
}

int main(void)
{
	static const char *const flows[] = { "plain", "call", "jump", "branch", "return", "trap" };
	u8 code[A64_SIZE];

	for (u64 addr = 0; fread(code, sizeof(code), 1, stdin); addr += sizeof(code)) {
		struct a64 raw = a64__decode(a64__word(code), addr);
		struct insn insn;

		if (!arch__decode_insn(code, sizeof(code), addr, &insn))
			return 1;
		printf("%s %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %" PRId64 " %" PRId64 " %u\n",
		       kind_of(&raw), flows[insn.flow], raw.target, raw.reads, raw.writes,
		       raw.stores, raw.imm, raw.step, a64__access_size(&raw));
	}
	return 0;
}
