// SPDX-License-Identifier: GPL-2.0-only
/* All that reads arm64's machine code. */
#include "arch/arm64/code/a64.h"
#include "arch/arm64/code/unwind-flow.h"
#include "arch/emulated.h"
#include "arch/hazards.h"
#include "arch/jumps.h"
#include "arch/lead-out.h"
#include "arch/prologue.h"
#include "arch/stack.h"
#include "arch/switches.h"
#include "arch/writes.h"
#include "fuzz.h"
#include "operand.h"

static void ask_about(struct code_span code, size_t at, const struct insn *insn)
{
	struct code_span rest = { code.bytes + at, code.size - at, code.addr + at };
	struct insn_writes writes;
	struct table_layout table;
	struct lead_out lead_out;
	struct lead_in lead_in;
	struct stack_use use;
	struct jump jump;

	arch__insn_writes(rest.bytes, rest.size, &writes);
	REQUIRE(writes.nr_stores <= INSN_MAX_STORES);
	REQUIRE(writes.nr_stores || writes.has_unknown_store ||
		!arch__stores_outside_stack(rest.bytes, rest.size));
	REQUIRE(insn->sp == SP_OTHER || regmask__has(writes.regs, ARM64_SP));
	if (arch__stack_use(rest.bytes, rest.size, at % 8, &use))
		REQUIRE(use.to_reg < ARCH_NR_GENERAL_REGS);
	REQUIRE(arch__decode_jump(code, at, &jump) && jump.size == insn->size);
	if (jump.is_computed && arch__is_table_jump(code, 0, at, &table))
		REQUIRE(table.entry_size && table.entry_size <= sizeof(u64));
	if (arch__find_lead_in(rest, &lead_in))
		REQUIRE(lead_in.size < rest.size && !insn->no_uprobe);
	if (arch__find_lead_out(code, at, &lead_out))
		REQUIRE(lead_out.size <= at && lead_out.nr_updates <= LEAD_OUT_MAX_UPDATES);
	REQUIRE(arch__detour_size(rest) < rest.size);
	REQUIRE(arch__go_stack_check_size(rest.bytes, rest.size) <= rest.size);
	arch__is_in_exclusive(code, at);
	arch__retries_exclusive(code, at);
	arch__return_probe_obstacle(code, at);
	arch__is_erratum_veneer(rest, code.addr);
}

FUZZ_TARGET(a64, FUZZ_BYTES)
{
	__cleanup(prologue__release) struct prologue prologue = { 0 };
	struct insn_walk walk = { .code = { (const u8 *)data, size, 0x10ff0 } };
	u8 bits[32] = { 0 };
	struct insn insn;

	while (insn_walk__next(&walk, &insn))
		ask_about(walk.code, walk.at, &insn);
	REQUIRE(walk.next == size - size % A64_SIZE);
	arch__replay_prologue(walk.code.bytes, size, &prologue);
	arch__find_stack_switch(walk.code);
	arch__mark_far_targets(walk.code, size % 2,
			       &(struct addr_marks){ bits, walk.code.addr, 8 * sizeof(bits) });
}

FUZZ_TARGET(a64_rules, FUZZ_BYTES)
{
	size_t nr = size / A64_SIZE;
	__autofree struct unwind_rule *rules = arm64__derive_rules((const u8 *)data, nr, size % 2);

	for (size_t i = 0; i < nr; i++)
		REQUIRE(rules[i].kind <= UNWIND_UNSUPPORTED && rules[i].reg < UNWIND_NR_REGS);
	arm64__keeps_frame_records((const u8 *)data, nr);
}

FUZZ_TARGET(a64_operand, FUZZ_TEXT)
{
	fuzz__parse_operand(data);
}
