// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/core-access.h"

#include "../lib/harness.h"
#include "base/btf.h"

/* Adds "struct s { TYPE of SIZE bytes m : NR_BITS; }", with m at FIRST_BIT. */
static u32 add_struct(struct btf *btf, u32 size, u32 first_bit, u32 nr_bits)
{
	int type = btf__add_int(btf, "int", size, 0), id = btf__add_struct(btf, "s", 64);

	EXPECT_EQ(btf__add_field(btf, "m", type, first_bit, nr_bits), 0);
	return id;
}

static u64 ask(struct btf *btf, u32 own, u32 other, enum bpf_core_relo_kind kind)
{
	const struct bpf_core_relo relo = { 0, own, btf__add_str(btf, "0:0"), kind };
	__cleanup(core_access__release) struct core_access access = { 0 };

	if (!EXPECT(core_access__parse(&access, btf, &relo)))
		return 0;
	return core_access__ask(&access, btf, other, NULL).value;
}

TEST(a_read_and_two_shifts_give_any_bit_field)
{
	for (int round = 0; round < 3000; round++) {
		__cleanup(btf__freep) struct btf *btf = btf__new_empty();
		u32 size = 1U << random__below(4), first_bit = random__below(256);
		u32 nr_bits = 1 + random__below(min(8 * size, 57U));
		u32 own = add_struct(btf, 4, 0, 0),
		    other = add_struct(btf, size, first_bit, nr_bits);
		u64 expected = 0, word = 0, width = ask(btf, own, other, BPF_CORE_FIELD_BYTE_SIZE);
		u8 bytes[64];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = random__u64();
		for (u32 bit = first_bit + nr_bits; bit-- > first_bit;)
			expected = expected << 1 | (bytes[bit / 8] >> bit % 8 & 1);

		test__context("%u bits from %u, of a type of %u bytes", nr_bits, first_bit, size);
		REQUIRE(EXPECT(width <= sizeof(word)));
		memcpy(&word, bytes + ask(btf, own, other, BPF_CORE_FIELD_BYTE_OFFSET), width);
		word <<= ask(btf, own, other, BPF_CORE_FIELD_LSHIFT_U64);
		word >>= ask(btf, own, other, BPF_CORE_FIELD_RSHIFT_U64);
		REQUIRE(EXPECT_EQ(word, expected));
	}
}

TEST(an_access_is_taken_only_if_it_stays_inside_the_type)
{
	__cleanup(btf__freep) struct btf *btf = btf__new_empty();
	u32 id = add_struct(btf, 4, 0, 0);

	for (int round = 0; round < 3000; round++) {
		__autofree char *text = random__text("0019:x", 6);
		const struct bpf_core_relo relo = { 0, id, btf__add_str(btf, text),
						    BPF_CORE_FIELD_BYTE_OFFSET };
		__cleanup(core_access__release) struct core_access access = { 0 };

		test__context("%s", text);
		if (core_access__parse(&access, btf, &relo))
			REQUIRE(EXPECT_STR(access.text, access.path.nr == 1 ? "s" : "s.m"));
	}
}

TEST(the_last_triple_underscore_starts_the_suffix)
{
	EXPECT_EQ(core_access__stem_len("req___user"), 3);
	EXPECT_EQ(core_access__stem_len("a___b___c"), 5);
	EXPECT_EQ(core_access__stem_len("___x"), 4);
	EXPECT_EQ(core_access__stem_len("a____b"), 6);
}

TEST(the_search_through_members_without_names_ends)
{
	__cleanup(btf__freep) struct btf *btf = btf__new_empty();
	u32 own = add_struct(btf, 4, 0, 0);
	int knot = btf__add_union(btf, "s", 4);

	EXPECT_EQ(btf__add_field(btf, NULL, knot, 0, 0), 0);
	EXPECT_EQ(btf__add_field(btf, NULL, knot, 0, 0), 0);
	EXPECT_EQ(ask(btf, own, knot, BPF_CORE_FIELD_EXISTS), 0);
	EXPECT_EQ(ask(btf, own, own, BPF_CORE_FIELD_EXISTS), 1);
}
