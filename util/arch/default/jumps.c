// SPDX-License-Identifier: GPL-2.0-only
/* Any code may lead anywhere, and no computed jump is known to be a switch. */
#include "arch/jumps.h"

#include <string.h>

void arch__mark_far_targets(struct code_span code __maybe_unused, bool is_fixed __maybe_unused,
			    const struct addr_marks *marks)
{
	memset(marks->bits, 0xff, DIV_ROUND_UP(marks->size, 8));
}

bool arch__may_hop_into(struct code_span code __maybe_unused, u64 first __maybe_unused,
			u64 last __maybe_unused)
{
	return true;
}

bool arch__may_jump_to(const u8 *code __maybe_unused, size_t size __maybe_unused,
		       u64 addr __maybe_unused, u64 target __maybe_unused)
{
	return true;
}

bool arch__may_call(const u8 *code __maybe_unused, size_t size __maybe_unused,
		    u64 addr __maybe_unused, u64 target __maybe_unused)
{
	return true;
}

bool arch__may_start_insn(struct code_span code __maybe_unused, size_t at __maybe_unused)
{
	return true;
}

bool arch__is_table_jump(struct code_span code __maybe_unused, size_t from __maybe_unused,
			 size_t at __maybe_unused, struct table_layout *table __maybe_unused)
{
	return false;
}

bool arch__decode_jump(struct code_span code, size_t at, struct jump *jump)
{
	struct insn insn;
	bool is_jump;

	if (at >= code.size ||
	    !arch__decode_insn(code.bytes + at, code.size - at, code.addr + at, &insn))
		return false;
	is_jump = insn.flow == INSN_JUMP;
	*jump = (struct jump){
		.size = insn.size,
		.target = is_jump || insn.flow == INSN_BRANCH ? insn.target : 0,
		.is_computed = is_jump && !insn.target && !insn.reads_addr,
		.ends_flow = is_jump || insn.flow == INSN_RETURN || insn.flow == INSN_TRAP,
	};
	return true;
}
