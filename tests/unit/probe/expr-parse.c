// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/parse.h"

#include <inttypes.h>

#include "../lib/harness.h"

/* The tree with every parenthesis, and each operator as a letter or a sign. */
static void print_tree(const struct expr *expr, struct strbuf *out)
{
	static const char *const names[] = {
		[EXPR_MEMBER] = ".",     [EXPR_INDEX] = "[]",  [EXPR_DEREF] = "*",
		[EXPR_READ] = "read",    [EXPR_STR] = "str",   [EXPR_BUF] = "buf",
		[EXPR_LEN] = "len",      [EXPR_TYPED] = ":",   [EXPR_AT_EXIT] = "exit",
		[EXPR_AT_USER] = "user", [EXPR_ADDRESS] = "&", [EXPR_CAST] = "cast",
		[EXPR_SIZEOF] = "size",  [EXPR_NEGATE] = "-",  [EXPR_COMPLEMENT] = "~",
		[EXPR_NOT] = "!",        [EXPR_MUL] = "*",     [EXPR_DIV] = "/",
		[EXPR_MOD] = "%",        [EXPR_ADD] = "+",     [EXPR_SUB] = "-",
		[EXPR_SHL] = "<<",       [EXPR_SHR] = ">>",    [EXPR_XOR] = "^",
		[EXPR_BIT_OR] = "|",     [EXPR_BIT_AND] = "&", [EXPR_LT] = "<",
		[EXPR_LE] = "<=",        [EXPR_GT] = ">",      [EXPR_GE] = ">=",
		[EXPR_EQ] = "==",        [EXPR_NE] = "!=",     [EXPR_GLOB] = "~",
		[EXPR_NOT_GLOB] = "!~",  [EXPR_AND] = "&&",    [EXPR_OR] = "||",
		[EXPR_CHOICE] = "?",
	};

	if (expr->op <= EXPR_QUOTED) {
		strbuf__addf(out, "%s%s%s", expr->symbol ?: expr->text, expr->file ? "@" : "",
			     expr->file ?: "");
		return;
	}
	strbuf__addf(out, "(%s", names[expr->op]);
	if (expr->op == EXPR_READ)
		strbuf__addf(out, "%+" PRId64, expr->value);
	if (expr->op == EXPR_MEMBER || expr->op == EXPR_CAST || expr->op == EXPR_SIZEOF)
		strbuf__addf(out, "<%s>", expr->symbol ?: "");
	expr__for_each_operand(operand, expr)
	{
		strbuf__addch(out, ' ');
		print_tree(*operand, out);
	}
	if (expr->word && !expr->operands[1])
		strbuf__addf(out, " '%s'", expr->word);
	strbuf__addch(out, ')');
}

static void expect_trees(const char *const (*cases)[2], size_t nr, bool is_filter)
{
	for (size_t i = 0; i < nr; i++) {
		EXPR(expr);
		STRBUF(tree);

		test__context("%s", cases[i][0]);
		if (!EXPECT_OK((is_filter ? expr__parse_filter : expr__parse)(cases[i][0], &expr)))
			continue;
		print_tree(expr, &tree);
		EXPECT_STR(tree.data, cases[i][1]);
	}
}

TEST(what_c_and_tracefs_could_both_claim_has_one_meaning)
{
	static const char *const cases[][2] = {
		{ "@sym+8", "(read+8 sym)" },
		{ "@sym + 8", "(+ (read+0 sym) 8)" },
		{ "@sym-4@a.c*2", "(* (read-4 sym@a.c) 2)" },
		{ "-8(+u0x10(%sp)):b3@2/32", "(: (read-8 (read+16 %sp)))" },
		{ "a-8*b", "(- a (* 8 b))" },
		{ "a%b+%sp", "(+ (% a b) %sp)" },
		{ "x@net/my-core.c[1]+1", "(+ ([] x@net/my-core.c 1) 1)" },
		{ "x.m@parser.y.c", "(.<m> x@parser.y.c)" },
		{ "x@user.c", "x@user.c" },
		{ "p->Base::n.0", "(.<0> (.<Base::n> p))" },
		{ "a+b:x", "(: (+ a b))" },
		{ "a:s32/b:s32", "(/ (: a) (: b))" },
		{ "-$retval:errno", "(: (- $retval))" },
		{ "*p@exit:string", "(: (exit (* p)))" },
		{ "c?a:x", "(? c a x)" },
		{ "c?(a:u8):s:x", "(: (? c (: a) s))" },
		{ "(n)-1", "(- n 1)" },
		{ "(int)-1", "(cast<int> (- 1))" },
		{ "(T)x*(y)*z", "(* (* (cast<T> x) y) z)" },
		{ "((struct s *)p - 1)->n", "(.<n> (- (cast<struct s *> p) 1))" },
		{ "sizeof(unsigned long)+sizeof *p", "(+ (size<unsigned long>) (size<> (* p)))" },
		{ "sizeof_x+len+len(len)", "(+ (+ sizeof_x len) (len len))" },
		{ "!a == 1", "(! (== a 1))" },
		{ "!a & 1", "(! (& a 1))" },
		{ "!a == 1 + b", "(== (! a) (+ 1 b))" },
		{ "(!a) == 1", "(== (! a) 1)" },
	};

	expect_trees(cases, ARRAY_SIZE(cases), false);
}

TEST(a_filter_keeps_a_bare_word_that_is_no_expression)
{
	static const char *const cases[][2] = {
		{ "p == /etc/passwd && q ~ *.c", "(&& (== p '/etc/passwd') (~ q '*.c'))" },
		{ "(s != 1.2.3.4)", "(!= s '1.2.3.4')" },
		{ "s == a-b", "(== s (- a b))" },
		{ "!!s ~ a?b", "(! (! (~ s 'a?b')))" },
		{ "a < b:s32", "(< a (: b))" },
		{ "(s ~ a*) || !(t==*b*)", "(|| (~ s 'a*') (! (== t '*b*')))" },
		{ "(n < 3 && s !~ [ab]*)", "(&& (< n 3) (!~ s '[ab]*'))" },
		{ "a[i == j] && a[i != b[0]]+1",
		  "(&& ([] a (== i j)) (+ ([] a (!= i ([] b 0))) 1))" },
		{ "s ~ a* && t == b- && u", "(&& (&& (~ s 'a*') (== t 'b-')) u)" },
		{ "!a:s32 == 1 && !b:u8", "(&& (! (== (: a) 1)) (! (: b)))" },
		{ "!!s:string ~ a?b", "(! (! (~ (: s) 'a?b')))" },
		{ "(s) ~ \"a)\"", "(~ s \"a)\")" },
	};

	expect_trees(cases, ARRAY_SIZE(cases), true);
}

TEST(numbers_are_exact_and_have_the_types_of_c)
{
#define AS_IN_C(number)                                                        \
	{                                                                      \
#number, (u64)(number), sizeof(number), (typeof(number))-1 < 1 \
	}
	static const struct {
		const char *text;
		u64 value;
		u32 size;
		bool is_signed;
	} cases[] = {
		AS_IN_C(2147483647),
		AS_IN_C(2147483648),
		AS_IN_C(0x80000000),
		AS_IN_C(0x100000000),
		AS_IN_C(0100),
		AS_IN_C(1U),
		AS_IN_C(1L),
		AS_IN_C(0xfULL),
		AS_IN_C(4294967296U),
		AS_IN_C(0x8000000000000000),
		{ "1.5ms", 1500000, 4, true },
		{ "4K", 4096, 4, true },
		{ "0.5g", 1 << 29, 4, true },
		{ "3s", 3000000000, 8, true },
	};
	static const char *const wrong[] = { "1.5", "09", "18446744073709551616", "1uuuu", "0x" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPR(number);

		test__context("%s", cases[i].text);
		REQUIRE(EXPECT_OK(expr__parse(cases[i].text, &number)));
		EXPECT_EQ(number->value, cases[i].value);
		EXPECT_EQ(number->suffix.type.size, cases[i].size);
		EXPECT_EQ(number->suffix.type.kind == VALUE_SIGNED, cases[i].is_signed);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		EXPR(number);

		test__context("%s", wrong[i]);
		EXPECT_ERROR(expr__parse(wrong[i], &number), "is not a whole number");
	}
}

TEST(the_caret_is_under_the_fault)
{
	static const char *const cases[][2] = {
		{ "a + * ", "      ^" }, { "a = 1", "  ^" },    { "a:u9", "  ^" },
		{ "(a > 1", "      ^" }, { "a b", "  ^" },      { "a + nope(1)", "    ^" },
		{ "é + 'x", "    ^" },   { "a ? b", "     ^" }, { "p[1", "   ^" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPR(expr);
		__cleanup(error__deletep) struct error *err = expr__parse(cases[i][0], &expr);

		test__context("%s", cases[i][0]);
		if (EXPECT(err && err->detail))
			EXPECT_STR(strrchr(err->detail, '\n') + 1, cases[i][1]);
	}
}

TEST(what_is_past_a_limit_is_refused)
{
	static const struct {
		const char *start, *repeated, *problem;
		int count;
	} cases[] = {
		{ "", "(", "nested at most", 33 },
		{ "", "-", "nested at most", 33 },
		{ "", "a?a:", "nested at most", 33 },
		{ "a", "->b", "members and indexes", 25 },
		{ "a", "+a", "at most 1024 parts", 1025 },
		{ "a", " ", "at most 4096 characters", 4096 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPR(expr);
		STRBUF(text);

		strbuf__addstr(&text, cases[i].start);
		for (int n = 0; n < cases[i].count; n++)
			strbuf__addstr(&text, cases[i].repeated);
		EXPECT_ERROR(expr__parse(text.data, &expr), cases[i].problem);
	}
}

TEST(any_text_gives_a_tree_or_a_caret)
{
	for (int round = 0; round < 40000; round++) {
		__autofree char *text = random__text("abu1 &&||!()=<~\"\\-+*:?@[].$%", 12);
		EXPR(expr);
		__cleanup(error__deletep) struct error *err =
			(round % 2 ? expr__parse_filter : expr__parse)(text, &expr);

		test__context("%s", text);
		REQUIRE(EXPECT(err ? strchr(err->detail, '^') != NULL : expr != NULL));
	}
}
