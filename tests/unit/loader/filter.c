// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/parse.h"

#include <fnmatch.h>

#include "../lib/harness.h"
#include "base/strbuf.h"
#include "loader/query/glob.h"

#define EXPR(name) __cleanup(expr__deletep) struct expr *name = NULL

/* Appends an expression over the fields t and f, with as few parentheses as C needs. */
static bool generate(struct strbuf *text, int depth, enum expr_op outer)
{
	enum expr_op op = depth ? random__below(4) : EXPR_EQ;
	bool left, right, bracket = op < outer;

	strbuf__addstr(text, random__below(2) ? " " : "");
	if (op == EXPR_EQ) {
		left = random__below(2);
		strbuf__addstr(text, left ? "t" : "f == 1");
		return left;
	}
	if (op == EXPR_NOT) {
		strbuf__addch(text, '!');
		return !generate(text, depth - 1, op);
	}
	strbuf__addstr(text, bracket ? "(" : "");
	left = generate(text, depth - 1, op);
	strbuf__addstr(text, op == EXPR_OR ? "||" : "&&");
	right = generate(text, depth - 1, op);
	strbuf__addstr(text, bracket ? ")" : "");
	return op == EXPR_OR ? left || right : left && right;
}

static bool evaluate(const struct expr *expr)
{
	if (!expr__is_logical(expr))
		return expr->left->text[0] == 't';
	if (expr->op == EXPR_NOT)
		return !evaluate(expr->left);
	return expr->op == EXPR_OR ? evaluate(expr->left) || evaluate(expr->right) :
				     evaluate(expr->left) && evaluate(expr->right);
}

TEST(operators_bind_as_in_c)
{
	for (int round = 0; round < 5000; round++) {
		EXPR(filter);
		STRBUF(text);
		bool value = generate(&text, 5, EXPR_OR);

		test__context("%s", text.data);
		REQUIRE(EXPECT_OK(filter__parse(text.data, &filter)) &&
			EXPECT_EQ(evaluate(filter), value));
	}
}

TEST(numbers_are_exact_or_no_numbers)
{
	static const struct {
		const char *text;
		bool is_number;
		u64 value;
	} cases[] = {
		{ "a>1.5ms", true, 1500000 }, { "a>4K", true, 4096 },
		{ "a>0.5g", true, 1 << 29 },  { "a>0x1F", true, 31 },
		{ "a&0100", true, 64 },       { "a>-2s", true, -2000000000ULL },
		{ "a>1.5", false, 0 },        { "a>18446744073709551616", false, 0 },
		{ "a>09", false, 0 },         { "a>18446744073709551615", true, UINT64_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPR(filter);

		test__context("%s", cases[i].text);
		REQUIRE(EXPECT_OK(filter__parse(cases[i].text, &filter)));
		if (EXPECT_EQ(filter->right->literal.is_number, cases[i].is_number) &&
		    cases[i].is_number)
			EXPECT_EQ(filter->right->literal.number, cases[i].value);
	}
}

TEST(any_text_gives_a_tree_or_a_caret)
{
	for (int round = 0; round < 30000; round++) {
		__autofree char *text = random__text("ab1 &&||!()=<~\"\\-", 12);
		EXPR(filter);
		__cleanup(error__deletep) struct error *err = filter__parse(text, &filter);

		test__context("%s", text);
		REQUIRE(EXPECT(err ? strchr(err->detail, '^') != NULL : filter != NULL));
	}
}

TEST(globs_agree_with_fnmatch)
{
	static const char *const pieces[] = { "a",    "b",    "*",     "*",  "?",
					      "[ab]", "[!a]", "[b-c]", "\\*" };

	for (int round = 0; round < 20000; round++) {
		__autofree char *text = random__text("aabc*", 6);
		struct glob glob;
		STRBUF(pattern);
		u64 state = 1;

		for (u64 left = random__below(6); left--;)
			strbuf__addstr(&pattern, random__pick(pieces));
		test__context("%s on %s", strbuf__str(&pattern), text);
		REQUIRE(EXPECT_OK(glob__compile(&glob, strbuf__str(&pattern))));
		for (const char *at = text; *at; at++)
			state = (state << 1 & glob.accepts[(u8)*at]) | (state & glob.stars);
		REQUIRE(EXPECT_EQ(!(state & glob.final),
				  fnmatch(strbuf__str(&pattern), text, 0) != 0));
	}
}
