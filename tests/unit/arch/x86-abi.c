// SPDX-License-Identifier: GPL-2.0-only
/* The System V convention. A call is written as RESULT(ARGUMENT...), and xmm0 as v0. */
#include "../lib/calls.h"

TEST(integers_take_six_registers_and_then_the_stack)
{
	EXPECT_CALL("ax(di si dx cx r8 r9 sp+8 sp+16)", LONG, LONG, LONG, LONG, LONG, LONG, LONG,
		    SCALAR(ABI_INTEGER, 1), LONG);
}

TEST(floats_are_counted_apart)
{
	EXPECT_CALL("v0(v0 di v1 si)", DOUBLE, DOUBLE, LONG, SCALAR(ABI_FLOAT, 4), LONG);
	EXPECT_CALL("(v0 v1 v2 v3 v4 v5 v6 v7 sp+8 di)", VOID, DOUBLE, DOUBLE, DOUBLE, DOUBLE,
		    DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, LONG);
}

TEST(each_word_of_a_small_struct_takes_a_register_of_its_kind)
{
	/* struct { double; long; } and struct { float; int; float; } */
	struct abi_shape mixed = STRUCT(16, FIELD(ABI_FLOAT, 0, 8), FIELD(ABI_INTEGER, 8, 8));
	struct abi_shape shared = STRUCT(12, FIELD(ABI_FLOAT, 0, 4), FIELD(ABI_INTEGER, 4, 4),
					 FIELD(ABI_FLOAT, 8, 4));

	EXPECT_CALL("ax:dx(di:si dx)", TWO_LONGS, TWO_LONGS, LONG);
	EXPECT_CALL("v0:ax(v0:di si:v1)", mixed, mixed, shared);
}

TEST(padding_takes_no_register)
{
	/* struct { alignas(16) long; } */
	EXPECT_CALL("(di:- si)", VOID, STRUCT(16, FIELD(ABI_INTEGER, 0, 8)), LONG);
}

TEST(a_struct_that_does_not_fit_leaves_the_last_register_to_a_later_argument)
{
	EXPECT_CALL("(di si dx cx r8 sp+8 r9 sp+24)", VOID, LONG, LONG, LONG, LONG, LONG, TWO_LONGS,
		    LONG, LONG);
}

TEST(a_large_struct_is_passed_on_the_stack_and_its_result_takes_the_first_register)
{
	EXPECT_CALL("*ax(si sp+8 dx sp+32)", LARGE, LONG, LARGE, LONG, LARGE);
	EXPECT(!arch__locate_result(&LARGE).only_at_entry);
}

TEST(an_int128_on_the_stack_is_aligned_to_16_bytes)
{
	/* So says the ABI, and so does gcc. */
	EXPECT_CALL("(di:si dx:cx r8:r9 sp+8 sp+24)", VOID, INT128, INT128, INT128, LONG, INT128);
}

TEST(an_object_that_is_not_trivial_to_copy_goes_by_address)
{
	EXPECT_CALL("*ax(*si dx:cx r8:r9 *sp+8)", PINNED, PINNED, TWO_LONGS, TWO_LONGS, PINNED);
}

TEST(a_misaligned_number_puts_a_struct_in_memory_but_a_bit_field_does_not)
{
	/* Packed: struct { char; int; } and struct { char; int : 32; } */
	struct abi_shape number = STRUCT(5, FIELD(ABI_INTEGER, 0, 1), FIELD(ABI_INTEGER, 1, 4));
	struct abi_shape bits = STRUCT(5, FIELD(ABI_INTEGER, 0, 1), FIELD(ABI_BITS, 1, 4));

	EXPECT_CALL("*ax(sp+8 si)", number, number, bits);
}

TEST(nothing_is_known_after_a_value_about_which_compilers_disagree)
{
	/* An array of two packed struct { short; char; }: only the second short is misaligned. */
	struct abi_shape array = STRUCT(6, FIELD(ABI_INTEGER, 0, 2), FIELD(ABI_INTEGER, 2, 1),
					FIELD(ABI_INTEGER, 3, 2), FIELD(ABI_INTEGER, 5, 1));

	array.fields.v[2].is_repeat = array.fields.v[3].is_repeat = true;
	EXPECT_CALL("(di ? ?)", VOID, LONG, array, LONG);
	EXPECT_CALL("?(?)", array, LONG);
}

TEST(a_long_double_or_vector_result_cannot_be_read_and_moves_no_argument)
{
	EXPECT_CALL("?(di)", SCALAR(ABI_FLOAT, 16), LONG);
	EXPECT_CALL("?(di)", SCALAR(ABI_VECTOR, 32), LONG);
}

TEST(numbered_words_go_on_from_the_registers_to_the_stack)
{
	struct abi_location sixth = abi__locate_word(5), ninth = abi__locate_word(8);

	EXPECT_STR(arch__reg_name(abi_location__integer_reg(&sixth)), "r9");
	EXPECT_EQ(abi_location__integer_reg(&ninth), NO_REG);
	EXPECT_EQ(ninth.stack_offset, 24);
}
