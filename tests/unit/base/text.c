// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <inttypes.h>

#include "../lib/harness.h"
#include "base/strbuf.h"
#include "base/text.h"

#define ROUNDS 2000

/* Small numbers are as likely as large ones. */
static u64 any_magnitude(void)
{
	return random__u64() >> random__below(64);
}

TEST(printed_numbers_parse_back)
{
	for (int i = 0; i < ROUNDS; i++) {
		u64 number = any_magnitude(), parsed;
		s64 signed_number = (s64)(i & 1 ? -number : number), signed_parsed;
		__autofree char *decimal = xasprintf("%" PRIu64, number);
		__autofree char *hex = xasprintf(i & 1 ? "0x%" PRIx64 : "0X%" PRIX64, number);
		__autofree char *with_sign = xasprintf("%+" PRId64, signed_number);

		test__context("%s", decimal);
		REQUIRE(EXPECT(text__to_u64(decimal, &parsed)) && EXPECT_EQ(parsed, number));
		REQUIRE(EXPECT(text__to_u64(hex, &parsed)) && EXPECT_EQ(parsed, number));
		REQUIRE(EXPECT(text__to_s64(with_sign, &signed_parsed)) &&
			EXPECT_EQ(signed_parsed, signed_number));
	}
}

TEST(numbers_end_at_the_limits_of_their_type)
{
	u64 number;
	s64 signed_number;

	EXPECT(text__to_u64("18446744073709551615", &number) && number == UINT64_MAX);
	EXPECT(!text__to_u64("18446744073709551616", &number));
	EXPECT(!text__to_u64("0x10000000000000000", &number));
	EXPECT(text__to_s64("-9223372036854775808", &signed_number) && signed_number == INT64_MIN);
	EXPECT(!text__to_s64("-9223372036854775809", &signed_number));
	EXPECT(!text__to_s64("9223372036854775808", &signed_number));
}

TEST(a_leading_zero_is_not_octal)
{
	u64 number;

	EXPECT(text__to_u64("010", &number) && number == 10);
}

TEST(half_a_number_is_none)
{
	static const char *const texts[] = {
		"", "-1", " 1", "1 ", "0x", "0x-1", "1k", "1.0", "ff"
	};
	u64 number;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		test__context("'%s'", texts[i]);
		EXPECT(!text__to_u64(texts[i], &number));
	}
}

TEST(truth_is_read_in_either_case)
{
	bool value;

	EXPECT(text__to_bool("YES", &value) && value);
	EXPECT(text__to_bool("Off", &value) && !value);
	EXPECT(!text__to_bool("yess", &value));
	EXPECT(!text__to_bool("", &value));
}

TEST(escaped_text_holds_no_control_character)
{
	for (int i = 0; i < ROUNDS; i++) {
		__autofree char *raw = random__text(i & 1 ? NULL : "\xc2\x9b\xe2\x82\x1b[a", 24);
		__autofree char *safe = text__escape(raw);
		__autofree char *again = text__escape(safe);

		test__context("%s", safe);
		for (const u8 *at = (const u8 *)safe; *at; at++) {
			REQUIRE(EXPECT(!iscntrl(*at) || *at == '\t'));
			REQUIRE(EXPECT(at[0] != 0xc2 || at[1] >= 0xa0));
		}
		REQUIRE(EXPECT_STR(again, safe));
	}
}

TEST(escaping_keeps_what_can_be_read)
{
	__autofree char *kept = text__escape("gr\xc3\xb6\xc3\x9f \xe2\x82\xac \xf0\x9f\x94\xa5");
	__autofree char *escaped = text__escape("a\n\033[2J\xe2\x82");

	EXPECT_STR(kept, "gr\xc3\xb6\xc3\x9f \xe2\x82\xac \xf0\x9f\x94\xa5");
	EXPECT_STR(escaped, "a\\n\\x1b[2J\\xe2\\x82");
}

TEST(splitting_finds_the_words_among_blanks_and_separators)
{
	for (int i = 0; i < ROUNDS; i++) {
		__autofree char *expected = NULL, *actual = NULL;
		STRLIST(words);
		STRLIST(pieces);
		STRBUF(text);

		for (u64 n = random__below(6); n; n--) {
			__autofree char *word = random__text("ab=", 3);
			__autofree char *before = random__text(" \t\r;", 3);
			__autofree char *after = random__text(" \t\r,", 3);

			if (*word)
				strlist__add(&words, word);
			strbuf__addf(&text, "%s%s%s;", before, word, after);
		}
		test__context("%s", strbuf__str(&text));
		strlist__split(&pieces, strbuf__str(&text), ";,");
		expected = strlist__join(&words, "|");
		actual = strlist__join(&pieces, "|");
		REQUIRE(EXPECT_EQ(pieces.nr, words.nr) && EXPECT_STR(actual, expected));
	}
}

TEST(prefixes_and_suffixes)
{
	EXPECT_STR(text__after("exec=ls", "exec="), "ls");
	EXPECT_STR(text__after("exe", "exec="), NULL);
	EXPECT(text__ends_with("a.o", ".o"));
	EXPECT(!text__ends_with("o", ".o"));
}

TEST(a_strbuf_matches_a_plain_array)
{
	char model[4096];
	size_t len = 0;
	STRBUF(buf);

	for (int i = 0; i < ROUNDS; i++) {
		__autofree char *text = random__text(NULL, 200);
		size_t size = strlen(text);

		if (len + size + 8 > sizeof(model)) {
			len = random__below(len);
			strbuf__truncate(&buf, len);
		} else if (random__below(4)) {
			for (size_t at = 0; at < size; at++)
				model[len++] = text[at];
			strbuf__addf(&buf, "%s", text);
		} else {
			while (len % 8)
				model[len++] = '\0';
			strbuf__pad(&buf, 8);
		}
		REQUIRE(EXPECT_EQ(buf.len, len) && EXPECT_EQ(strbuf__str(&buf)[len], '\0'));
		REQUIRE(EXPECT(memcmp(strbuf__str(&buf), model, len) == 0));
	}
}

TEST(a_time_is_the_same_in_every_unit)
{
	static const struct {
		const char *name;
		u64 ms;
	} units[] = { { "", 1000 },   { "s", 1000 },    { "ms", 1 },      { " MS ", 1 },
		      { "m", 60000 }, { "h", 3600000 }, { "d", 86400000 } };
	static const char *const wrong[] = { "",    "s",   "-1",  "1us", "1,5",
					     "1s2", "nan", "inf", "1e99" };
	u64 ms;

	for (int i = 0; i < 2000; i++) {
		size_t unit = random__below(ARRAY_SIZE(units));
		unsigned int whole = random__below(10000);
		unsigned int thousandths = units[unit].ms > 1 ? random__below(1000) : 0;
		__autofree char *text =
			xasprintf("%u.%03u%s", whole, thousandths, units[unit].name);

		test__context("%s", text);
		REQUIRE(EXPECT(text__to_ms(text, &ms)));
		REQUIRE(EXPECT_EQ(ms, (whole * 1000 + thousandths) * units[unit].ms / 1000));
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		test__context("%s", wrong[i]);
		EXPECT(!text__to_ms(wrong[i], &ms));
	}
}
