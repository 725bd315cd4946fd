// SPDX-License-Identifier: GPL-2.0-only
/* There is no instruction set: nothing decodes, and no operand or relocation is understood. */
#include "arch/insn.h"
#include "arch/operand.h"
#include "arch/prologue.h"
#include "arch/reloc.h"
#include "arch/writes.h"

bool arch__decode_insn(const u8 *code __maybe_unused, size_t size __maybe_unused,
		       u64 addr __maybe_unused, struct insn *insn __maybe_unused)
{
	return false;
}

void arch__track_addrs(struct insn_walk *walk __maybe_unused, struct insn *insn __maybe_unused)
{
}

size_t arch__go_stack_check_size(const u8 *code __maybe_unused, size_t size __maybe_unused)
{
	return 0;
}

void arch__insn_writes(const u8 *code __maybe_unused, size_t size __maybe_unused,
		       struct insn_writes *writes)
{
	*writes = (struct insn_writes){ .regs = REGMASK_ALL, .has_unknown_store = true };
}

bool arch__stores_outside_stack(const u8 *code __maybe_unused, size_t size __maybe_unused)
{
	return true;
}

void arch__replay_prologue(const u8 *code __maybe_unused, size_t size __maybe_unused,
			   struct prologue *prologue)
{
	*prologue = (struct prologue){ 0 };
}

struct error *arch__parse_operand(const char *text, struct asm_operand *operand)
{
	*operand = (struct asm_operand){ 0 };
	return error__new(EINVAL, "its operand '%s' is not understood", text);
}

enum reloc_kind arch__reloc_kind(u32 type __maybe_unused)
{
	return RELOC_OTHER;
}

s64 arch__find_offset_in_page(struct code_span code __maybe_unused, u64 addr __maybe_unused,
			      int reg __maybe_unused)
{
	return -1;
}
