// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/spec.h"
#include "../lib/harness.h"
#include "base/text.h"

TEST(points_are_split_into_their_parts)
{
	static const struct {
		const char *text, *event, *function, *file, *version, *pattern;
		u64 number;
		bool is_return;
	} cases[] = {
		{ " e = f \r\n", .event = "e", .function = "f" },
		{ "g:e=f+0x10", .event = "e", .function = "f", .number = 16 },
		{ "f+010", .function = "f", .number = 8 },
		{ "f:5 n=x", .function = "f", .number = 5 },
		{ "dir/a.c:12", .file = "dir/a.c", .number = 12 },
		{ "@a.zz:12", .file = "a.zz", .number = 12 },
		{ "f.isra.0:3", .function = "f.isra.0", .number = 3 },
		{ "f@a.c%return", .function = "f", .file = "a.c", .is_return = true },
		{ "f;x=g(*", .function = "f", .pattern = "x=g(*" },
		{ "a.c;if(a<b x", .file = "a.c", .pattern = "if(a<b" },
		{ "f@GLIBC_2.2.5", .function = "f", .version = "GLIBC_2.2.5" },
		{ "f@@V2", .function = "f", .version = "V2" },
		{ "f\\@GLIBC_2.2.5", .function = "f", .version = "GLIBC_2.2.5" },
		{ "e=ns::A<int, 2>::f(char const*, int) const:2 x", .event = "e",
		  .function = "ns::A<int, 2>::f(char const*, int) const", .number = 2 },
		{ "A::operator== x", .function = "A::operator==" },
		{ "e=A::operator<<%return", .event = "e", .function = "A::operator<<",
		  .is_return = true },
		{ "A::operator+", .function = "A::operator+" },
		{ "operator new x", .function = "operator new" },
		{ "<a::T as b::U>::f", .function = "<a::T as b::U>::f" },
		{ "net/http.(*Server).Serve:4", .function = "net/http.(*Server).Serve",
		  .number = 4 },
		{ "\"odd name+1\" x", .function = "odd name+1" },
		{ "0x1f0%return", .number = 0x1f0, .is_return = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PROBE_SPEC(spec);

		test__context("%s", cases[i].text);
		EXPECT_OK(probe_spec__parse(cases[i].text, &spec));
		EXPECT_STR(spec.event, cases[i].event);
		EXPECT_STR(spec.point.function, cases[i].function);
		EXPECT_STR(spec.point.file, cases[i].file);
		EXPECT_STR(spec.point.version, cases[i].version);
		EXPECT_STR(spec.point.pattern, cases[i].pattern);
		EXPECT_EQ(spec.point.offset + spec.point.line + spec.point.address,
			  cases[i].number);
		EXPECT_EQ(spec.point.is_return, cases[i].is_return);
	}
}

TEST(blanks_part_the_arguments_outside_parentheses)
{
	PROBE_SPEC(spec);

	REQUIRE(EXPECT_OK(probe_spec__parse(
		"f n=p->a[-2]:S16@user  (a == ' ')\tstr(p, (n + 1)) a==b", &spec)));
	REQUIRE(EXPECT_EQ(spec.args.nr, 4));
	EXPECT_STR(spec.args.v[0].name, "n");
	EXPECT_STR(spec.args.v[0].value->text, "p->a[-2]:S16@user");
	EXPECT_STR(spec.args.v[1].text, "(a == ' ')");
	EXPECT_STR(spec.args.v[2].text, "str(p, (n + 1))");
	EXPECT(!spec.args.v[3].name && spec.args.v[3].value->op == EXPR_EQ);
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{ "", "no probe point" },
		{ "e=", "no probe point" },
		{ "a-b=f", "not a C identifier" },
		{ "f+x", "not a number" },
		{ "f+99999999999999999999", "not a number" },
		{ "f:x", "not a line number" },
		{ "f:1%return", "only one of" },
		{ "f%retrun", "%return" },
		{ "f;", "is empty" },
		{ "+4", "names no function" },
		{ "0xzz", "not an address" },
		{ "%a:b%return", "%PROVIDER:NAME" },
		{ "f x:int", "no type 'int'" },
		{ "f x:b9@0/8", "bit-field" },
		{ "f %xmm0", "cannot see" },
		{ "f $arg0", "from $arg1" },
		{ "f $ret", "$retval" },
		{ "f a[i", "']' must come" },
		{ "f a->", "the name of a member" },
		{ "f +8(%sp", "')' must come" },
		{ "f x=$params", "stand alone" },
		{ "f $comm:u8", "only be a string" },
		{ "f a + 5", "a value must come" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PROBE_SPEC(spec);

		test__context("%s", cases[i][0]);
		EXPECT_ERROR(probe_spec__parse(cases[i][0], &spec), cases[i][1]);
	}
}

TEST(any_text_is_refused_or_gives_a_point_and_legal_names)
{
	static const char *const pieces[] = {
		"f",     "a.c",     "0x1",     "7",    "=",        ":",  "::", ";",     "@",
		"%",     "%return", "+",       "-",    "(",        ")",  "<",  ">",     "[",
		"]",     "\\",      "\"",      " ",    "operator", "->", ".",  "$arg1", "%sp",
		"@user", ":u8",     ":b1@0/8", "\xff", "\n",       "*",
	};

	for (int i = 0; i < 50000; i++) {
		__cleanup(error__deletep) struct error *err = NULL;
		__autofree char *name = NULL;
		PROBE_SPEC(spec);
		STRBUF(text);

		for (u64 n = random__below(10); n > 0; n--)
			strbuf__addstr(&text, random__pick(pieces));
		test__context("%s", strbuf__str(&text));
		name = probe_spec__legal_name(strbuf__str(&text), 8);
		REQUIRE(EXPECT(text__is_identifier(name) && strlen(name) <= 8));
		err = probe_spec__parse(strbuf__str(&text), &spec);
		if (err)
			continue;
		point_spec__for_each(item, &spec.point)
			REQUIRE(EXPECT(item->function || item->file || item->marker ||
				       item->has_address));
		REQUIRE(EXPECT(!spec.event || text__is_identifier(spec.event)));
	}
}

TEST(a_list_is_split_only_between_its_items)
{
	static const char *const functions[] = {
		"f",
		"g*",
		"a::b<int, char>",
		"m(int, long) const",
		"X::operator,",
		"X::operator!",
		"\"odd,name\"",
		"main.Map[int,string]",
		"[!a]x",
	};
	static const char *const arguments[] = { "", " a", " b=c:u8" };

	for (int round = 0; round < 2000; round++) {
		size_t nr_items = 0, nr_excluded = 0;
		bool is_return = random__below(2);
		PROBE_SPEC(spec);
		STRBUF(text);

		for (size_t i = 0, nr = 2 + random__below(5); i < nr; i++) {
			bool is_excluded = i && !random__below(3);

			strbuf__addf(&text, "%s%s%s",
				     !i               ? "" :
				     random__below(2) ? "," :
							", ",
				     is_excluded ? "!" : "", random__pick(functions));
			nr_excluded += is_excluded;
			nr_items += !is_excluded;
		}
		strbuf__addf(&text, "%s%s", is_return ? "%return" : "", random__pick(arguments));
		test__context("%s", text.data);
		REQUIRE(EXPECT_OK(probe_spec__parse(text.data, &spec)) &&
			EXPECT_EQ(spec.point.items.nr, nr_items) &&
			EXPECT_EQ(spec.point.excluded.nr, nr_excluded));
		point_spec__for_each(item, &spec.point)
			REQUIRE(EXPECT_EQ(item->is_return, is_return));
	}
}

TEST(a_pattern_keeps_its_commas_and_a_first_item_its_mark)
{
	PROBE_SPEC(list);
	PROBE_SPEC(single);

	REQUIRE(EXPECT_OK(probe_spec__parse("f,g;*(a,!b)*,c", &list)) &&
		EXPECT_EQ(list.point.items.nr, 2));
	EXPECT_STR(list.point.items.v[1].pattern, "*(a,!b)*,c");
	EXPECT_OK(probe_spec__parse("!f", &single));
	EXPECT_STR(single.point.function, "!f");
}

TEST(a_list_is_of_one_kind)
{
	static const char *const cases[][2] = {
		{ "f%return,g", "entries or returns" },
		{ "f:2,g%return", "'f:2' is no function" },
		{ "%a,f", "markers or functions" },
		{ "f,,g", "is empty" },
		{ "f,", "is empty" },
		{ "f,!g:3", "name or a glob" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PROBE_SPEC(spec);

		test__context("%s", cases[i][0]);
		EXPECT_ERROR(probe_spec__parse(cases[i][0], &spec), cases[i][1]);
	}
}
