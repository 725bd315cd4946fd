// SPDX-License-Identifier: GPL-2.0-only
#include "../lib/harness.h"
#include "arch/insn.h"
#include "arch/writes.h"

#define BYTES(text) (const u8 *)(text), sizeof(text) - 1
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define JMP_SLOT "\xff\x25\x00\x20\x00\x00" /* jmp *0x2000(%rip) */

static u64 plt_slot(const u8 *bytes, size_t size)
{
	return code_span__plt_slot((struct code_span){ bytes, size, 0x1000 });
}

TEST(a_plt_entry_jumps_through_its_slot_after_at_most_a_landing_pad)
{
	EXPECT_EQ(plt_slot(BYTES(JMP_SLOT)), 0x3006);
	EXPECT_EQ(plt_slot(BYTES(ENDBR64 JMP_SLOT)), 0x300a);
	EXPECT_EQ(plt_slot(BYTES(ENDBR64 "\x90" JMP_SLOT)), 0);
	EXPECT_EQ(plt_slot(BYTES("\xc3" JMP_SLOT)), 0);
	EXPECT_EQ(plt_slot(BYTES(ENDBR64 "\xff\x25")), 0);
}

TEST(a_store_is_described_unless_its_address_has_an_index)
{
	struct insn_writes writes;

	arch__insn_writes(BYTES("\x89\x7d\xec"), &writes); /* mov %edi,-20(%rbp) */
	REQUIRE(EXPECT_EQ(writes.nr_stores, 1));
	EXPECT_STR(arch__reg_name(writes.stores->base), "bp");
	EXPECT_STR(arch__reg_name(writes.stores->from_reg), "di");
	EXPECT_EQ(writes.stores->offset, -20);
	EXPECT_EQ(writes.stores->size, 4);
	EXPECT(!writes.regs && !writes.has_unknown_store && !writes.is_push);

	arch__insn_writes(BYTES("\x89\x3c\x08"), &writes); /* mov %edi,(%rax,%rcx) */
	EXPECT(!writes.nr_stores && writes.has_unknown_store && !writes.is_push);
}

TEST(a_push_changes_the_stack_pointer_and_an_invalid_instruction_everything)
{
	struct insn_writes writes;

	arch__insn_writes(BYTES("\x55"), &writes);
	EXPECT(writes.is_push);
	EXPECT_EQ(writes.regs, regmask__of(arch__sp_reg()));
	arch__insn_writes(BYTES("\x06"), &writes);
	EXPECT(writes.regs == REGMASK_ALL && writes.has_unknown_store && !writes.is_push);
}
