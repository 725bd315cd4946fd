// SPDX-License-Identifier: GPL-2.0-only
#include "arch/insn.h"

#define MAX_PLT_ENTRY_SIZE 64

bool insn_walk__next(struct insn_walk *walk, struct insn *insn)
{
	const struct code_span *code = &walk->code;
	size_t at = walk->next;

	if (!code->bytes || at >= code->size ||
	    !arch__decode_insn(code->bytes + at, code->size - at, code->addr + at, insn))
		return false;
	walk->at = at;
	walk->next = at + insn->size;
	arch__track_addrs(walk, insn);
	return true;
}

u64 code_span__plt_slot(struct code_span code)
{
	struct insn_walk walk = { .code = code };
	struct insn insn;

	walk.code.size = min(code.size, (size_t)MAX_PLT_ENTRY_SIZE);
	for (int i = 0; i < ARCH_MAX_PLT_INSNS && insn_walk__next(&walk, &insn); i++) {
		if (insn.flow != INSN_PLAIN)
			return insn.flow == INSN_JUMP ? insn.reads_addr : 0;
	}
	return 0;
}
