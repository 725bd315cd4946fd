// SPDX-License-Identifier: GPL-2.0-only
/* The step on a machine whose calls leave the return address in a register, on any host. */

/* These take the place of the host's headers, which have the same guards. */
#include "arch/stub/unwind-regs.h"

#include "arch/stub/unwind-frames.h"

#include "../lib/harness.h"
#include "../lib/small-stack.h"

#define AT_SP(offset, fp, link) ((struct unwind_rule){ offset, UNWIND_OFFSET, UNWIND_SP, fp, link })
#define SIGNATURE (0x5aULL << 48)

TEST(a_leaf_returns_through_the_link_register_and_its_caller_cannot)
{
	struct unwind_cursor cursor = leaf_cursor();
	struct small_stack stack = { 0 };

	cursor.reg[UNWIND_EXTRA_REG] = 0x4321;
	EXPECT_EQ(unwind_step(&cursor, AT_SP(0, 0, 0), &stack), UNWIND_MORE);
	EXPECT_EQ(cursor.ip, 0x4321);
	EXPECT_EQ(cursor.reg[UNWIND_SP], WORD(0));
	EXPECT_EQ(unwind_step(&cursor, AT_SP(0, 0, 0), &stack), UNWIND_CUT);
}

TEST(a_saved_return_address_has_its_own_slot_and_loses_its_signature)
{
	struct small_stack stack = { .words = { 0xf9, SIGNATURE | 0x4321 } };
	struct unwind_cursor cursor = leaf_cursor();

	cursor.signature_bits = ~0ULL << 48;
	EXPECT_EQ(unwind_step(&cursor, AT_SP(48, 6, 5), &stack), UNWIND_MORE);
	EXPECT_EQ(cursor.ip, 0x4321);
	EXPECT_EQ(cursor.return_slot, WORD(1));
	EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_FP), 0xf9);
	EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_SP), WORD(6));
}

TEST(a_signal_restores_all_33_registers_so_that_a_leaf_can_follow)
{
	struct small_stack stack = { .words = { [UNWIND_EXTRA_REG] = 0x4321,
						[UNWIND_SP] = WORD(40),
						[32] = 32,
						[UNWIND_NR_REGS] = 0x1234 } };
	struct unwind_cursor cursor = leaf_cursor();

	unwind_step(&cursor, (struct unwind_rule){ .kind = UNWIND_SIGNAL }, &stack);
	EXPECT_EQ(cursor.ip, 0x1234);
	EXPECT_EQ(reg_of(&cursor, &stack, 32), 32);
	EXPECT_EQ(unwind_step(&cursor, AT_SP(0, 0, 0), &stack), UNWIND_MORE);
	EXPECT_EQ(cursor.ip, 0x4321);
}
