// SPDX-License-Identifier: GPL-2.0-only
/* The AAPCS64 convention. Each expectation is what gcc and clang do with the type in its comment.
 */
#include "../lib/calls.h"

#define FLOAT_AT(offset) FIELD(ABI_FLOAT, offset, 4)
#define DOUBLE_AT(offset) FIELD(ABI_FLOAT, offset, 8)
#define SEVEN(shape) shape, shape, shape, shape, shape, shape, shape
#define FOUR_DOUBLES STRUCT(32, DOUBLE_AT(0), DOUBLE_AT(8), DOUBLE_AT(16), DOUBLE_AT(24))

TEST(integers_take_eight_registers_and_then_a_word_of_the_stack_each)
{
	EXPECT_CALL("x0(x0 x1 x2 x3 x4 x5 x6 x7 sp+0 sp+8)", LONG, SEVEN(LONG), LONG,
		    SCALAR(ABI_INTEGER, 1), LONG);
}

TEST(floats_are_counted_apart)
{
	EXPECT_CALL("v0(v0 x0 v1 x1)", DOUBLE, DOUBLE, LONG, SCALAR(ABI_FLOAT, 4), LONG);
	EXPECT_CALL("(v0 v1 v2 v3 v4 v5 v6 v7 sp+0 x0)", VOID, SEVEN(DOUBLE), DOUBLE, DOUBLE, LONG);
}

TEST(a_long_double_or_a_short_vector_takes_one_vector_register)
{
	struct abi_shape quad = SCALAR(ABI_FLOAT, 16);

	EXPECT_CALL("v0(v0 v1 v2 x0)", quad, quad, SCALAR(ABI_VECTOR, 8), SCALAR(ABI_VECTOR, 16),
		    LONG);
	EXPECT_CALL("(v0 v1 v2 v3 v4 v5 v6 v7 sp+0 sp+16)", VOID, SEVEN(DOUBLE), DOUBLE, DOUBLE,
		    quad);
}

TEST(a_struct_of_up_to_four_like_floats_takes_a_vector_register_for_each)
{
	struct abi_shape three = STRUCT(12, FLOAT_AT(0), FLOAT_AT(4), FLOAT_AT(8));
	/* union { float a; float b[2]; } */
	struct abi_shape either = STRUCT(8, FLOAT_AT(0), FLOAT_AT(0), FLOAT_AT(4));
	struct abi_shape complex = SHAPE(false, 16, DOUBLE_AT(0), DOUBLE_AT(8));
	struct abi_shape vectors = STRUCT(32, FIELD(ABI_VECTOR, 0, 16), FIELD(ABI_VECTOR, 16, 16));

	EXPECT_CALL("v0:v1:v2:v3(v0:v1:v2 v3:v4 v5:v6 x0)", FOUR_DOUBLES, three, either, complex,
		    LONG);
	EXPECT_CALL("v0:v1(v0:v1)", vectors, vectors);
	EXPECT_EQ(arch__locate_result(&three).piece_size, 4);
}

TEST(any_other_small_struct_is_in_integer_registers_even_if_it_has_floats)
{
	struct abi_shape mixed = STRUCT(16, DOUBLE_AT(0), FIELD(ABI_INTEGER, 8, 8));
	struct abi_shape unlike = STRUCT(16, DOUBLE_AT(0), FLOAT_AT(8));
	/* struct { alignas(8) float a; } */
	struct abi_shape padded = STRUCT(8, FLOAT_AT(0));
	struct abi_shape with_vector = STRUCT(16, FIELD(ABI_VECTOR, 0, 8), DOUBLE_AT(8));
	/* A packed struct { char; int; } */
	struct abi_shape packed = STRUCT(5, FIELD(ABI_INTEGER, 0, 1), FIELD(ABI_INTEGER, 1, 4));

	EXPECT_CALL("x0:x1(x0:x1 x2:x3 x4 x5:x6 x7)", mixed, mixed, unlike, padded, with_vector,
		    packed);
}

TEST(a_large_struct_goes_by_address_and_its_result_moves_no_argument)
{
	struct abi_shape five =
		STRUCT(20, FLOAT_AT(0), FLOAT_AT(4), FLOAT_AT(8), FLOAT_AT(12), FLOAT_AT(16));

	EXPECT_CALL("*x8(x0 *x1 *x2)", LARGE, LONG, LARGE, five);
	EXPECT_CALL("(x0 x1 x2 x3 x4 x5 x6 *x7 *sp+0 sp+8)", VOID, SEVEN(LONG), LARGE, LARGE, LONG);
	EXPECT(arch__locate_result(&LARGE).only_at_entry);
	EXPECT_STR(arch__reg_name(abi__result_address_reg()), "x8");
}

TEST(an_object_that_is_not_trivial_to_copy_goes_by_address)
{
	EXPECT_CALL("*x8(*x0 x1)", PINNED, PINNED, LONG);
}

TEST(after_a_value_that_does_not_fit_the_last_register_stays_unused)
{
	EXPECT_CALL("(x0 x1 x2 x3 x4 x5 x6 sp+0 sp+16 v0)", VOID, SEVEN(LONG), TWO_LONGS, LONG,
		    DOUBLE);
	EXPECT_CALL("(v0 v1:v2:v3:v4 sp+0 sp+32 x0)", VOID, DOUBLE, FOUR_DOUBLES, FOUR_DOUBLES,
		    DOUBLE, LONG);
}

TEST(an_int128_starts_at_an_even_register_or_word)
{
	EXPECT_CALL("x0:x1(x0 x2:x3 x4 x6:x7 sp+0 sp+16)", INT128, LONG, INT128, LONG,
		    STRUCT(16, FIELD(ABI_INTEGER, 0, 16)), LONG, INT128);
	EXPECT_CALL("(x0 x1:x2 x3)", VOID, LONG, TWO_LONGS, LONG);
}

TEST(an_empty_struct_takes_a_register_only_in_cxx)
{
	struct abi_shape in_c = { .is_aggregate = true };
	struct abi_shape in_cxx = { .size = 1, .is_aggregate = true };

	EXPECT_CALL("(x0  x1 x2)", VOID, LONG, in_c, in_cxx, LONG);
}

TEST(nothing_is_known_after_a_value_whose_shape_does_not_decide)
{
	/* The attribute aligned(16) skips a register on a member, but not on the struct. */
	struct abi_shape aligned = STRUCT(16, FIELD(ABI_INTEGER, 0, 8));

	EXPECT_CALL("(x0:x1 x2 ? ?)", VOID, aligned, LONG, aligned, LONG);
	EXPECT_CALL("?(x0 ? ?)", SCALAR(ABI_VECTOR, 4), LONG, SCALAR(ABI_VECTOR, 32), LONG);
}

TEST(numbered_words_go_on_from_the_registers_to_the_stack)
{
	struct abi_location eighth = abi__locate_word(7), tenth = abi__locate_word(9);

	EXPECT_STR(arch__reg_name(abi_location__integer_reg(&eighth)), "x7");
	EXPECT_EQ(abi_location__integer_reg(&tenth), NO_REG);
	EXPECT_EQ(tenth.stack_offset, 8);
}
