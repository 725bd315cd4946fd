// SPDX-License-Identifier: GPL-2.0-only
/* Steps on stacks that are laid out by hand, from the procedure call standard and the kernel's ABI.
 */
#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

#include "../lib/harness.h"
#include "../lib/small-stack.h"
#include "arch/unwind-gaps.h"

#define NO_RULE ((struct unwind_rule){ .kind = UNWIND_NO_RULE })
#define LR UNWIND_EXTRA_REG
/* The word of a signal frame that has this member of mcontext_t. */
#define SAVED(member) ((sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.member)) / 8)

#define RET 0xd65f03c0ULL
#define BL 0x94000010ULL
#define BR_X1 0xd61f0020ULL
#define POP_RECORD 0xa8c17bfdULL  /* ldp x29, x30, [sp], #16 */
#define PUSH_RECORD 0xa9bf7bfdULL /* stp x29, x30, [sp, #-16]! */
#define SET_FP 0x910003fdULL      /* mov x29, sp */

/* A frame of SIZE bytes. The places of x29 and x30 are in bytes below the CFA. */
static struct unwind_rule frame_of(s32 size, s64 fp_place, s64 lr_place)
{
	struct unwind_rule rule = { .offset = size, .kind = UNWIND_OFFSET, .reg = UNWIND_SP };

	unwind_rule__set_slots(&rule, fp_place, lr_place);
	return rule;
}

TEST(the_record_may_be_anywhere_in_a_frame_of_any_size)
{
	for (s32 size = 16; size <= 8 * STACK_WORDS; size += 16) {
		const s32 places[] = { 16, size, max(size - 32, 16) };

		for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
			struct unwind_cursor cursor = leaf_cursor();
			struct small_stack stack = { 0 };

			test__context("%d of %d", places[i], size);
			stack.words[(size - places[i]) / 8] = 0xf9;
			stack.words[(size - places[i]) / 8 + 1] = 0x4321;
			unwind_step(&cursor, frame_of(size, places[i], places[i] - 8), &stack);
			EXPECT_EQ(cursor.ip, 0x4321);
			EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_FP), 0xf9);
			EXPECT_EQ(cursor.reg[UNWIND_SP], WORD(size / 8));
		}
	}
}

TEST(a_signal_frame_has_every_register_where_the_c_library_says)
{
	struct small_stack stack = { .code = A64_SIGRETURN };
	struct unwind_cursor cursor = leaf_cursor();

	for (size_t reg = 0; reg < UNWIND_SP; reg++)
		stack.words[SAVED(regs) + reg] = 100 + reg;
	stack.words[SAVED(sp)] = 100 + UNWIND_SP;
	stack.words[SAVED(pc)] = 0x4320;
	EXPECT_EQ(unwind_step(&cursor, NO_RULE, &stack), UNWIND_MORE);
	EXPECT_EQ(unwind_cursor__site(&cursor), 0x4320);
	for (u32 reg = 0; reg < UNWIND_NR_REGS; reg++)
		EXPECT_EQ(reg_of(&cursor, &stack, reg), 100 + reg);
}

TEST(without_a_rule_the_code_ahead_shows_where_the_caller_is)
{
	const u64 in_lr = 0xa, in_record = 0xb;
	const struct {
		u64 first, second, caller;
		bool is_unsure;
	} cases[] = {
		{ A64_NOP, RET, in_lr, false },       { A64_PACIASP, BL, in_lr, false },
		{ PUSH_RECORD, BL, in_lr, false },    { SET_FP, BL, in_lr, false },
		{ A64_NOP, BL, in_record, false },    { POP_RECORD, RET, in_record, false },
		{ A64_NOP, BR_X1, in_record, true },  { A64_NOP, A64_NOP, in_record, true },
		{ A64_UPROBE, RET, in_record, true }, { A64_KPROBE, A64_PACIASP, in_lr, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct small_stack stack = { { [5] = in_record },
					     cases[i].second << 32 | cases[i].first };
		struct unwind_cursor cursor = leaf_cursor();

		test__context("case %zu", i);
		cursor.reg[UNWIND_FP] = WORD(4);
		cursor.reg[LR] = in_lr;
		EXPECT_EQ(unwind_step(&cursor, NO_RULE, &stack), UNWIND_MORE);
		EXPECT_EQ(cursor.ip, cases[i].caller);
		EXPECT_EQ(cursor.may_have_skipped, cases[i].is_unsure);
	}
}

/* The leaf's record is at word 2, below its variables. The caller's frame is words 10 to 15. */
TEST(after_a_frame_record_only_another_gives_the_stack_pointer)
{
	struct small_stack stack = { { [2] = WORD(10), [3] = 0xa, [11] = 0xb }, BL };
	struct unwind_cursor cursor = leaf_cursor(), other;

	cursor.reg[UNWIND_FP] = WORD(2);
	EXPECT_EQ(unwind_step(&cursor, NO_RULE, &stack), UNWIND_MORE);
	other = cursor;
	EXPECT_EQ(unwind_step(&other, frame_of(64, UNWIND_IN_REG, 8), &stack), UNWIND_CUT);
	EXPECT_EQ(unwind_step(&cursor, frame_of(48, 48, 40), &stack), UNWIND_MORE);
	EXPECT_EQ(cursor.ip, 0xb);
	EXPECT_EQ(cursor.reg[UNWIND_SP], WORD(16));
}

TEST(a_return_address_of_zero_ends_the_stack_only_with_a_frame_pointer_of_zero)
{
	struct unwind_cursor end = leaf_cursor(), stray = leaf_cursor();
	struct small_stack stack = { 0 };

	stray.reg[UNWIND_FP] = WORD(9);
	EXPECT_EQ(unwind_step(&end, frame_of(16, 16, 8), &stack), UNWIND_WHOLE);
	EXPECT_EQ(unwind_step(&stray, frame_of(16, UNWIND_IN_REG, 16), &stack), UNWIND_CUT);
}
