// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/field-format.h"

#include "../lib/harness.h"
#include "base/text.h"

#define HEAD "name: e\nprint fmt: "

/* The print format for the field "v" alone, or NULL. It lasts until the next call. */
static const char *extract(const char *print_format)
{
	__autofree char *text = xasprintf(HEAD "%s\n", print_format);
	static struct strbuf out;

	strbuf__truncate(&out, 0);
	return field_format__extract(text, "v", &out) ? text__after(text__trim(out.data), HEAD) :
							NULL;
}

TEST(a_field_has_the_conversions_that_show_it)
{
	EXPECT_STR(extract("\"%d,%d %s\", REC->v >> 20, REC->v & 7, REC->vv"),
		   "\"%d,%d\", REC->v >> 20, REC->v & 7");
	EXPECT_STR(extract("\"100%% %*d at=%pS\", 3, REC->a, (void *)REC->v"),
		   "\"%pS\", (void *)REC->v");
	EXPECT_STR(extract("\"a, \\\"%s\", __print_flags(REC->v, \",\", { 1, \")\" })"),
		   "\"%s\", __print_flags(REC->v, \",\", { 1, \")\" })");
	EXPECT_STR(extract("\"%lx v=%s\", REC->v, REC->v ? \"on\" : \"off\""),
		   "\"%s\", REC->v ? \"on\" : \"off\"");
}

TEST(the_base_is_shown)
{
	EXPECT_STR(extract("\"v=%08x\", REC->v"), "\"0x%08x\", REC->v");
	EXPECT_STR(extract("\"v=%#x\", REC->v"), "\"%#x\", REC->v");
	EXPECT_STR(extract("\"v=0%o\", REC->v"), "\"0%o\", REC->v");
}

TEST(what_is_computed_from_a_field_does_not_stand_for_it)
{
	EXPECT_STR(extract("\"v=%u\", REC->v"), NULL);
	EXPECT_STR(extract("\"v=%s\", REC->v"), NULL);
	EXPECT_STR(extract("\"v=%x\", REC->v + REC->a"), NULL);
	EXPECT_STR(extract("\"size=%x\", 4096 * REC->v"), NULL);
	EXPECT_STR(extract("\"huge=%s\", REC->v > 8 ? \"yes\" : \"no\""), NULL);
}

TEST(any_format_gives_a_part_of_itself_or_nothing)
{
	static const char *const words[] = { "\"", "%",  "%x", "%pS",    "%*", ",",  "(",
					     ")",  "\\", "v=", "REC->v", "'",  "0x", " " };

	for (int round = 0; round < 20000; round++) {
		const char *part;
		STRBUF(text);

		strbuf__addstr(&text, round % 2 ? "\"%x\"," : "");
		for (u64 nr = random__below(10); nr; nr--)
			strbuf__addstr(&text, random__pick(words));
		test__context("%s", strbuf__str(&text));
		part = extract(strbuf__str(&text));
		REQUIRE(EXPECT(!part || (*part == '"' && strstr(part, "REC->v"))));
	}
}
