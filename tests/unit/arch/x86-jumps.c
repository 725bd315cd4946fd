// SPDX-License-Identifier: GPL-2.0-only
#include "arch/jumps.h"

#include <string.h>

#include "../lib/harness.h"
#include "arch/emulated.h"
#include "arch/insn.h"

#define BASE 0x401000
#define SIZE 300

static void fill(u8 *bytes)
{
	for (size_t i = 0; i < SIZE; i++)
		bytes[i] = random__below(256);
}

TEST(a_far_target_is_found_at_any_place)
{
	static const char *const opcodes[] = { "\xe8",     "\xe9", "\x0f\x84", "\x8d\x3d",
					       "\xc7\xf8", "\xbf", "\x68" };

	for (int round = 0; round < 20000; round++) {
		const char *opcode = opcodes[random__below(ARRAY_SIZE(opcodes))];
		size_t len = strlen(opcode), at = random__below(SIZE - len - 3);
		bool is_constant = opcode[0] == '\xbf' || opcode[0] == '\x68';
		u8 bytes[SIZE], bits[2] = { 0 };
		struct addr_marks marks = { bits, random__below(2UL * BASE),
					    1 + random__below(16) };
		u64 target = marks.first + random__below(marks.size);
		u32 word = target - (is_constant ? 0 : BASE + at + len + sizeof(word));

		fill(bytes);
		for (size_t i = 0; i < len; i++)
			bytes[at + i] = opcode[i];
		memcpy(bytes + at + len, &word, sizeof(word));
		arch__mark_far_targets((struct code_span){ bytes, SIZE, BASE },
				       is_constant || random__below(2), &marks);
		EXPECT(addr_marks__has(&marks, target));
	}
}

/* Random bytes, with a nop wherever a walk from the start meets no instruction. */
TEST(no_short_jump_of_the_real_code_is_missed)
{
	size_t nr_jumps = 0;

	for (int round = 0; round < 300; round++) {
		u8 bytes[SIZE];
		struct code_span code = { bytes, SIZE, BASE };
		struct insn insn;

		fill(bytes);
		for (size_t at = 0; at < SIZE; at += insn.size) {
			if (!arch__decode_insn(bytes + at, SIZE - at, BASE + at, &insn)) {
				bytes[at] = 0x90;
				insn = (struct insn){ .size = 1 };
			}
			if (insn.target - BASE >= SIZE)
				continue;
			EXPECT(arch__may_hop_into(code, insn.target, insn.target));
			nr_jumps++;
		}
	}
	EXPECT(nr_jumps > 500);
}

TEST(bytes_inside_an_instruction_are_no_jump)
{
	u8 bytes[SIZE];
	struct code_span code = { bytes, SIZE, BASE };

	memset(bytes, 0x90, SIZE);
	bytes[101] = 0x74;
	bytes[102] = 10;
	EXPECT(arch__may_hop_into(code, BASE + 113, BASE + 113));
	EXPECT(!arch__may_hop_into(code, BASE + 114, BASE + 120));
	bytes[100] = 0xb8;
	EXPECT(!arch__may_hop_into(code, BASE + 113, BASE + 113));
}

TEST(a_lead_in_ends_inside_the_code_and_before_an_emulated_instruction)
{
	size_t nr_found = 0;

	for (int round = 0; round < 5000; round++) {
		struct lead_in lead_in;
		u8 bytes[SIZE];
		struct code_span code = { bytes, random__below(20), BASE };
		struct insn insn = { 0 };
		size_t at = 0;

		fill(bytes);
		if (!arch__find_lead_in(code, &lead_in))
			continue;
		for (; at < lead_in.size; at += insn.size)
			EXPECT(arch__decode_insn(bytes + at, SIZE - at, BASE + at, &insn) &&
			       insn.flow == INSN_PLAIN);
		EXPECT(at && at == lead_in.size && at < code.size);
		EXPECT(arch__is_emulated(bytes + at, code.size - at));
		nr_found++;
	}
	EXPECT(nr_found > 20);
}

static bool is_vector(const char *code)
{
	struct insn insn;

	return arch__decode_insn((const u8 *)code, strlen(code), BASE, &insn) && insn.is_vector;
}

TEST(a_test_of_lanes_is_a_vector_instruction)
{
	EXPECT(is_vector("\x66\x0f\x38\x17\xc0")); /* ptest */
	EXPECT(is_vector("\xc4\xe2\x7d\x17\xc0")); /* vptest */
	EXPECT(is_vector("\xc4\xe2\x7d\x0e\xc0")); /* vtestps */
	EXPECT(is_vector("\xc5\xf8\x98\xc9"));     /* kortestw */
	EXPECT(!is_vector("\x85\xc0"));            /* test */
	EXPECT(!is_vector("\x66\x0f\xef\xc0"));    /* pxor, which clears a scalar too */
}
