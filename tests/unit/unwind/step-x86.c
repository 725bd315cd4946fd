// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of rule, on a stack that is laid out by hand from the System V ABI. */
#include <stddef.h>
#include <ucontext.h>

#include "../lib/harness.h"
#include "../lib/small-stack.h"

#define RULE(kind, reg, offset, fp, bx) ((struct unwind_rule){ offset, kind, reg, fp, bx })
#define NO_RULE RULE(UNWIND_NO_RULE, 0, 0, 0, 0)
/* The word of a signal frame that has this register. */
#define SAVED(reg) (offsetof(ucontext_t, uc_mcontext.gregs[reg]) / 8)

TEST(an_offset_gives_the_return_address_and_the_saved_registers)
{
	struct small_stack stack = { .words = { 0, 0xb0, 0xbb, 0x4321 } };
	struct unwind_cursor cursor = leaf_cursor();

	EXPECT_EQ(unwind_step(&cursor, RULE(UNWIND_OFFSET, UNWIND_SP, 32, 2, 3), &stack),
		  UNWIND_MORE);
	EXPECT_EQ(cursor.ip, 0x4321);
	EXPECT_EQ(unwind_cursor__site(&cursor), 0x4320);
	EXPECT_EQ(cursor.return_slot, WORD(3));
	EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_SP), WORD(4));
	EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_BP), 0xbb);
	EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_BX), 0xb0);
	EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_AX), UINT64_MAX);
}

TEST(a_rule_that_needs_a_lost_register_or_unreadable_memory_cuts)
{
	struct small_stack stack = { .words = { 0x4321 } };
	struct unwind_cursor cursor = leaf_cursor();

	unwind_step(&cursor, RULE(UNWIND_OFFSET, UNWIND_SP, 8, UNWIND_SLOT_LOST, 0), &stack);
	EXPECT_EQ(unwind_step(&cursor, RULE(UNWIND_OFFSET, UNWIND_BP, 16, 2, 0), &stack),
		  UNWIND_CUT);
	EXPECT_EQ(unwind_step(&cursor, RULE(UNWIND_OFFSET, UNWIND_SP, 4096, 0, 0), &stack),
		  UNWIND_CUT);
	EXPECT_EQ(unwind_step(&cursor, RULE(UNWIND_OFFSET, 16 + UNWIND_SP, 0, 0, 0), &stack),
		  UNWIND_CUT);
	EXPECT_EQ(unwind_step(&cursor, RULE(UNWIND_UNSUPPORTED, 0, 0, 0, 0), &stack), UNWIND_CUT);
	EXPECT_EQ(unwind_step(&cursor, RULE(UNWIND_ROOT, 0, 0, 0, 0), &stack), UNWIND_WHOLE);
}

TEST(a_realigned_frame_loads_its_cfa)
{
	struct small_stack stack = { .words = { [1] = WORD(10), [2] = 0xbb, [9] = 9, [10] = 10 } };

	for (int plus_8 = 0; plus_8 < 2; plus_8++) {
		struct unwind_cursor cursor = leaf_cursor();

		cursor.reg[UNWIND_BP] = WORD(2);
		unwind_step(&cursor,
			    RULE(plus_8 ? UNWIND_LOAD_PLUS_8 : UNWIND_LOAD, UNWIND_BP, -8,
				 UNWIND_SLOT_AT_FP, 0),
			    &stack);
		EXPECT_EQ(cursor.ip, 9 + plus_8);
		EXPECT_EQ(reg_of(&cursor, &stack, UNWIND_BP), 0xbb);
	}
}

TEST(a_plt_stub_has_pushed_from_its_offset_on)
{
	struct small_stack stack = { .words = { 0xa, 0xb } };

	for (int byte = 0; byte < 16; byte++) {
		struct unwind_cursor cursor = leaf_cursor();

		cursor.ip += byte;
		unwind_step(&cursor, RULE(UNWIND_PLT, UNWIND_SP, 11, 0, 0), &stack);
		EXPECT_EQ(cursor.ip, byte < 11 ? 0xa : 0xb);
	}
}

TEST(the_child_of_clone_is_a_root_and_vfork_keeps_its_address_in_a_register)
{
	struct unwind_cursor child = leaf_cursor(), parent = leaf_cursor(), popped = leaf_cursor();
	struct small_stack stack = { .words = { 0xa } };

	parent.reg[UNWIND_AX] = 77;
	popped.reg[UNWIND_DI] = 0xd1;
	EXPECT_EQ(unwind_step(&child, RULE(UNWIND_CLONE, UNWIND_AX, 0, 0, 0), &stack),
		  UNWIND_WHOLE);
	unwind_step(&parent, RULE(UNWIND_CLONE, UNWIND_AX, 0, 0, 0), &stack);
	EXPECT_EQ(parent.ip, 0xa);
	unwind_step(&popped, RULE(UNWIND_POPPED, UNWIND_DI, 0, 0, 0), &stack);
	EXPECT_EQ(popped.ip, 0xd1);
	EXPECT_EQ(popped.reg[UNWIND_SP], WORD(0));
}

TEST(a_signal_frame_has_every_register_where_the_c_library_says)
{
	static const int gregs[UNWIND_NR_REGS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX,
						   REG_RSI, REG_RDI, REG_RBP, REG_RSP,
						   REG_R8,  REG_R9,  REG_R10, REG_R11,
						   REG_R12, REG_R13, REG_R14, REG_R15 };
	/* With no rule, it is known by its code: mov $15,%rax; syscall. */
	struct small_stack stack = { .code = 0x0f0000000fc0c748 };
	struct unwind_cursor cursor = leaf_cursor();

	for (size_t reg = 0; reg < UNWIND_NR_REGS; reg++)
		stack.words[SAVED(gregs[reg])] = 100 + reg;
	stack.words[SAVED(REG_RIP)] = 0x4321;
	EXPECT_EQ(unwind_step(&cursor, NO_RULE, &stack), UNWIND_MORE);
	EXPECT_EQ(unwind_cursor__site(&cursor), 0x4321);
	for (u32 reg = 0; reg < UNWIND_NR_REGS; reg++)
		EXPECT_EQ(reg_of(&cursor, &stack, reg), 100 + reg);
}

TEST(without_a_rule_the_code_shows_whether_the_frame_is_set_up)
{
	static const struct {
		u64 code, caller;
	} cases[] = {
		{ 0x55, 0xa },         /* push %rbp */
		{ 0x55fa1e0ff3, 0xa }, /* endbr64; push %rbp */
		{ 0xc3, 0xa },         /* ret */
		{ 0xe58948, 0xb },     /* mov %rsp,%rbp */
		{ 0x90, 0xc },         /* nop */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct small_stack stack = { { 0xa, 0xb, [5] = 0xc }, cases[i].code };
		struct unwind_cursor cursor = leaf_cursor();

		cursor.reg[UNWIND_BP] = WORD(4);
		unwind_step(&cursor, NO_RULE, &stack);
		EXPECT_EQ(cursor.ip, cases[i].caller);
	}
}

TEST(only_a_chain_of_frame_pointers_ends_with_zero)
{
	struct small_stack stack = { .words = { [4] = 0, [5] = 0xc }, .code = 0x90 };
	struct unwind_cursor cursor = leaf_cursor(), stray = leaf_cursor();

	cursor.reg[UNWIND_BP] = WORD(4);
	EXPECT_EQ(unwind_step(&cursor, NO_RULE, &stack), UNWIND_MORE);
	EXPECT_EQ(unwind_step(&cursor, NO_RULE, &stack), UNWIND_WHOLE);
	EXPECT_EQ(unwind_step(&stray, NO_RULE, &stack), UNWIND_CUT);
}
