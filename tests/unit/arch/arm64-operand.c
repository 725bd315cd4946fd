// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "../lib/harness.h"
#include "arch/operand.h"
#include "base/strbuf.h"

#define CODE_ADDR 0x1000
#define NOP 0xd503201f
#define ADRP_X1 0x90000001
#define RET 0xd65f03c0
#define SP 31

static void make_address(struct asm_operand *made, struct strbuf *text)
{
	static const char *const symbols[] = { "table", ".LANCHOR1", "count.3", "x1_limit" };
	const char *hash = random__below(2) ? "#" : "";
	u64 shift = random__below(5);

	switch (random__below(5)) {
	case 0:
		made->displacement = (s64)random__below(33000) - 256;
		strbuf__addf(text, ", %s%" PRId64, hash, made->displacement);
		break;
	case 1:
		made->base_is_page = true;
		made->symbol = xstrdup(random__pick(symbols));
		made->displacement = ((s64)random__below(3) - 1) * (s64)random__below(5000);
		strbuf__addf(text, ", %s:lo12:%s", hash, made->symbol);
		if (made->displacement)
			strbuf__addf(text, "%+" PRId64, made->displacement);
		break;
	case 2:
	case 3:
		made->index = (int)random__below(SP);
		made->index_bits = 32 * random__below(2);
		made->is_index_signed = made->index_bits && random__below(2);
		made->scale = 1 << shift;
		strbuf__addf(text, ", %c%d", made->index_bits ? 'w' : 'x', made->index);
		if (made->index_bits)
			strbuf__addstr(text, made->is_index_signed ? ", sxtw" : ", uxtw");
		if (shift)
			strbuf__addf(text, "%s %s%d", made->index_bits ? "" : ", lsl", hash,
				     (int)shift);
		break;
	default:
		break;
	}
}

static struct asm_operand make_operand(struct strbuf *text)
{
	struct asm_operand made = { .base = (int)random__below(SP + 1),
				    .index = NO_REG,
				    .scale = 1,
				    .in_memory = random__below(3) };

	if (!made.in_memory && random__below(2)) {
		made.base = NO_REG;
		made.displacement = (s64)random__u64() >> random__below(64);
		strbuf__addf(text, "%" PRId64, made.displacement);
		return made;
	}
	strbuf__addstr(text, made.in_memory ? "[" : "");
	if (made.base == SP)
		strbuf__addstr(text, "sp");
	else
		strbuf__addf(text, "%c%d", made.in_memory || random__below(2) ? 'x' : 'w',
			     made.base);
	if (made.in_memory) {
		make_address(&made, text);
		strbuf__addch(text, ']');
	}
	return made;
}

TEST(an_operand_that_is_written_out_is_read_back)
{
	for (int i = 0; i < 20000; i++) {
		STRBUF(text);
		struct asm_operand made = make_operand(&text), read;
		struct error *err = arch__parse_operand(text.data, &read);
		__autofree char *made_symbol = made.symbol;
		__autofree char *read_symbol = read.symbol;

		test__context("%s", text.data);
		REQUIRE(EXPECT_OK(err));
		REQUIRE(EXPECT(read.in_memory == made.in_memory && read.base == made.base &&
			       read.index == made.index && read.scale == made.scale &&
			       read.index_bits == made.index_bits && !read.first_bit &&
			       read.is_index_signed == made.is_index_signed &&
			       read.base_is_page == made.base_is_page));
		REQUIRE(EXPECT_EQ(read.displacement, made.displacement));
		REQUIRE(EXPECT_STR(read_symbol, made_symbol));
	}
}

TEST(the_zero_register_is_a_constant)
{
	struct asm_operand operand;

	EXPECT_OK(arch__parse_operand("wzr", &operand));
	EXPECT(operand.base == NO_REG && !operand.in_memory && !operand.displacement);
}

TEST(any_other_operand_is_refused_with_its_reason)
{
	static const char *const refused[][2] = {
		{ "d0", "cannot see" },
		{ "v31", "cannot see" },
		{ "[x0, #:tprel_lo12_nc:own]", "thread-local" },
		{ "[x0, :got_lo12:g]", "not understood" },
		{ "[x0, :lo12:8]", "not understood" },
		{ "[x0, table]", "not understood" },
		{ "[x0, 8]!", "not understood" },
		{ "[x0], 8", "not understood" },
		{ "[x0, 1, mul vl]", "not understood" },
		{ "[x0, w1]", "not understood" },
		{ "[x0, x1, lsl 5]", "not understood" },
		{ "[x0, sp]", "not understood" },
		{ "[w0]", "not understood" },
		{ "[x0", "not understood" },
		{ "x31", "not understood" },
		{ "pc", "not understood" },
		{ "%rdi", "not understood" },
		{ "#", "not understood" },
		{ "", "not understood" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		struct asm_operand operand;

		test__context("%s", refused[i][0]);
		EXPECT_ERROR(arch__parse_operand(refused[i][0], &operand), refused[i][1]);
		free(operand.symbol);
	}
}

/* The marker is the nop, and x1 has the page. */
static s64 offset_in_page(const u32 *words, size_t nr)
{
	size_t marker = 0;

	while (words[marker] != NOP)
		marker++;
	return arch__find_offset_in_page((struct code_span){ (const u8 *)words, 4 * nr, CODE_ADDR },
					 CODE_ADDR + 4 * marker, 1);
}

#define OFFSET_IN_PAGE(...) \
	offset_in_page((u32[]){ __VA_ARGS__ }, ARRAY_SIZE(((u32[]){ __VA_ARGS__ })))

TEST(a_neighbour_that_uses_the_page_gives_the_offset_in_it)
{
	/* str x2, [x1, 24]; ldr w1, [x1, 24]; add x3, x1, 24; ldr q0, [x1, 32] */
	EXPECT_EQ(OFFSET_IN_PAGE(ADRP_X1, 0xf9000c22, NOP, RET), 24);
	EXPECT_EQ(OFFSET_IN_PAGE(ADRP_X1, NOP, 0xb9401821, RET), 24);
	EXPECT_EQ(OFFSET_IN_PAGE(ADRP_X1, NOP, 0x91006023, RET), 24);
	EXPECT_EQ(OFFSET_IN_PAGE(ADRP_X1, NOP, 0x3dc00820, RET), 32);
}

TEST(one_that_may_have_another_value_in_the_register_does_not)
{
	EXPECT_EQ(OFFSET_IN_PAGE(0xf9000c22, ADRP_X1, NOP, RET, 0xf9000c22), -1);
	EXPECT_EQ(OFFSET_IN_PAGE(ADRP_X1, NOP, ADRP_X1, 0xf9000c22), -1);
	EXPECT_EQ(OFFSET_IN_PAGE(ADRP_X1, 0xf9000c22, NOP, 0x3dc00820), -1);
}
