// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "../lib/harness.h"
#include "arch/shadow-stack.h"
#include "arch/switches.h"

TEST(the_kernel_lists_a_shadow_stack_among_the_features_that_are_on)
{
	EXPECT(arch__status_shows_shadow_stack("Pid:\t1\nx86_Thread_features:\tshstk wrss \n"));
	EXPECT(!arch__status_shows_shadow_stack(
		"Name:\tshstk\nx86_Thread_features:\t\nx86_Thread_features_locked:\tshstk \n"));
}

TEST(a_tunable_can_turn_it_on_or_off)
{
	EXPECT(arch__tunables_ask_for_shadow_stack("glibc.cpu.hwcaps=-AVX2,SHSTK"));
	EXPECT(!arch__tunables_ask_for_shadow_stack("glibc.cpu.hwcaps=-SHSTK"));
	EXPECT(!arch__tunables_ask_for_shadow_stack("glibc.cpu.x86_shstk=off"));
}

static enum stack_switch find_in(const u8 *bytes, size_t size)
{
	return arch__find_stack_switch((struct code_span){ bytes, size, 0x1000 });
}

/* mov %rsp,(%rdi); mov %rsi,%rsp; pop %rbx; ret */
static const u8 a_switch[] = { 0x48, 0x89, 0x27, 0x48, 0x89, 0xf4, 0x5b, 0xc3 };

TEST(a_variable_length_array_is_not_taken_for_a_switch)
{
	/* mov %rsp,%rbx; mov %rbx,%rsp; leave; ret */
	static const u8 array[] = { 0x48, 0x89, 0xe3, 0x48, 0x89, 0xdc, 0xc9, 0xc3 };

	EXPECT(find_in(array, sizeof(array)) == SWITCH_POSSIBLE);
	EXPECT(find_in(array, 3) == SWITCH_NONE);
}

TEST(a_switch_is_found_wherever_it_is_among_other_bytes)
{
	u8 code[512];

	for (int round = 0; round < 200; round++) {
		size_t at = 16 + random__below(sizeof(code) - sizeof(a_switch) - 15);

		for (size_t i = 0; i < sizeof(code); i++)
			code[i] = (u8)random__below(256);
		/* The padding before a function. */
		memset(code + at - 16, 0x90, 16);
		memcpy(code + at, a_switch, sizeof(a_switch));
		EXPECT(find_in(code, sizeof(code)) == SWITCH_SEEN);
	}
}
