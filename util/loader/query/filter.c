// SPDX-License-Identifier: GPL-2.0-only
/*
 * The type of a test's left side decides what a bare word on its right is: text beside a string, a
 * name of the same enum beside an enum, and otherwise an expression.
 */
#include "loader/query/filter.h"

#include <arpa/inet.h>
#include <strings.h>

#include "base/log.h"
#include "loader/query/glob.h"
#include "probe/syntax/token.h"

struct filter_binder {
	const struct query_subject *subject;
	size_t at; /* the offset in the text of what is being looked at */
	unsigned int nr_tests;
};

/* A number on the right of a test. It has no type of its own: 404 is text beside text. */
struct literal {
	bool is_number, is_negative, is_hex;
	u64 number;
};

void filter__delete(struct filter *filter)
{
	if (!filter)
		return;
	filter__delete(filter->parts[0]);
	filter__delete(filter->parts[1]);
	query_value__release(&filter->value);
	query_value__release(&filter->other);
	strbuf__release(&filter->text);
	free(filter);
}

static struct literal literal_of(const char *word)
{
	const char *digits = word + (word[0] == '-');
	struct literal literal = { 0 };

	literal.is_number = token__to_number(digits, &literal.number);
	literal.is_hex = literal.is_number && strncasecmp(digits, "0x", 2) == 0;
	literal.is_negative = literal.is_number && digits != word && literal.number;
	if (literal.is_negative && literal.number > 1ULL << 63)
		literal.is_number = false;
	if (literal.is_negative)
		literal.number = -literal.number;
	return literal;
}

/* WORD may also be one of ARG's names, or an IPv4 address. */
static struct literal literal_beside(const struct probe_arg *arg, const char *word)
{
	unsigned int unused_bits = 64 - 8 * arg->type.size;
	struct literal literal = literal_of(word);
	struct in_addr address;

	if (arg->style.display == SHOW_IP && inet_pton(AF_INET, word, &address) == 1)
		return (struct literal){ .is_number = true, .number = address.s_addr };
	array__for_each(known, &arg->style.names) {
		u64 top = known->value << unused_bits;

		if (literal.is_number || !streq(known->name, word))
			continue;
		literal.is_number = true;
		literal.is_negative = arg->type.kind == VALUE_SIGNED && (s64)top < 0;
		literal.number =
			literal.is_negative ? (u64)((s64)top >> unused_bits) : top >> unused_bits;
	}
	return literal;
}

/* Whether LITERAL is positive as written, but has the sign bit of TYPE. */
static bool sets_sign(struct literal literal, struct value_type type)
{
	return type.kind == VALUE_SIGNED && !literal.is_negative &&
	       literal.number >> (8 * type.size - 1) == 1;
}

static struct error *check_range(const struct expr *test, struct value_type type,
				 struct literal literal)
{
	const char *left = test->operands[0]->text;
	u32 bits = 8 * type.size;
	bool fits = literal.is_negative ? (s64)literal.number >> (bits - 1) == -1 :
					  literal.number >> (bits - 1) <= 1;

	if ((literal.is_negative ||
	     (!literal.number && (test->op == EXPR_LT || test->op == EXPR_GE))) &&
	    type.kind != VALUE_SIGNED)
		return error__hint(error__new(EINVAL, "'%s' is unsigned", left),
				   "write ':s32' after it for an int, or ':s64' for a long");
	if (expr__is_equality(test) && !fits)
		pr_warning("filter: '%s' has %u bits, and so is never %s", left, bits, test->word);
	if (expr__is_equality(test) || !sets_sign(literal, type))
		return NULL;
	if (bits == 64)
		return error__new(EINVAL, "'%s' is signed, and cannot be that large", left);
	if (literal.is_hex)
		pr_warning("filter: '%s' is signed, and so is always less than %s", left,
			   test->word);
	return NULL;
}

static struct error *check_number(const struct probe_arg *arg, const char *text)
{
	TRY(value_style__check_not_float(&arg->style, text));
	if (!value_type__is_string(arg->type))
		return NULL;
	if (arg->style.display == SHOW_PLAIN || arg->style.display == SHOW_BYTES ||
	    arg->style.display == SHOW_LIST)
		return error__new(EINVAL, "'%s' is a string, so it takes ==, !=, ~ or !~", text);
	return error__hint(error__new(EINVAL, "'%s' is not a number or a string", text),
			   "name a member or an element");
}

/* A test with a variable on its right shows that in the samples, as it does one on its left. */
static void show_operands(const struct filter_binder *binder, const struct expr *test)
{
	expr__for_each_operand(operand, test)
	{
		QUERY_VALUE(shown);

		if (binder->subject->makes_samples && expr__path_root(*operand))
			error__delete(
				query_subject__bind(binder->subject, *operand, USE_NUMBER, &shown));
	}
}

/* C computes it, and it holds unless it is 0. */
static struct error *bind_expression(struct filter_binder *binder, const struct expr *expr,
				     struct filter *test)
{
	test->kind = TEST_NUMBER;
	test->op = EXPR_NE;
	binder->at = expr->at;
	TRY(query_subject__bind(binder->subject, expr, USE_NUMBER, &test->value));
	if (expr__is_test(expr))
		show_operands(binder, expr);
	return check_number(&test->value.arg, expr->text);
}

static struct error *refuse_word(const struct expr *expr, struct error *cause)
{
	const char *word = expr->word ?: expr->operands[1]->text;
	struct error *err = error__new(EINVAL, "'%s' is a number, and '%s' is not one",
				       expr->operands[0]->text, word);

	if (cause)
		err = error__hint(err, "%s", cause->message);
	error__delete(cause);
	return error__hint(
		err,
		"numbers are whole, as in 4096, 0x1f, 4k or 1.5ms; a probe's argument is a string with ':string'");
}

static struct error *bind_number(struct filter_binder *binder, const struct expr *expr,
				 const struct expr *read, struct filter *test)
{
	const struct probe_arg *arg = &test->value.arg;
	const struct expr *right = expr->operands[1];
	struct literal literal = literal_beside(arg, expr->word ?: "");
	bool is_named = literal.is_number && !literal_of(expr->word).is_number;
	/* In C, an unsigned int does equal -1. */
	bool wraps = literal.is_negative && arg->type.kind != VALUE_SIGNED &&
		     arg->style.is_number && arg->type.size >= sizeof(int) &&
		     expr__is_equality(expr);

	TRY(check_number(arg, expr->operands[0]->text));
	binder->at = expr->word ? expr->word_at : right->at;
	if (!right && !literal.is_number)
		return refuse_word(expr, NULL);
	if (expr__is_glob(expr) || (right && *right->text == '"'))
		return refuse_word(expr, NULL);
	if (literal.is_number && (is_named || (expr__path_root(read) && !wraps))) {
		test->kind = TEST_NUMBER;
		test->number = literal.number;
		/* So that a signed char can equal 0xff. */
		if (expr__is_equality(expr) && sets_sign(literal, arg->type))
			test->number |= UINT64_MAX << (8 * arg->type.size - 1);
		query_subject__add(binder->subject, read, &test->value);
		return expr->op == EXPR_BIT_AND ? NULL : check_range(expr, arg->type, literal);
	}
	if (expr->word && expr__is_leaf(right, ARG_VARIABLE)) {
		struct error *err = probe_definition__examine(binder->subject->definition, right,
							      &test->other.arg);

		/* Only beside == or != can the word have been meant as text. */
		if (err && err->code == ENOENT && expr__is_equality(expr))
			return refuse_word(expr, err);
		TRY(err);
	}
	return bind_expression(binder, expr, test);
}

static void note_variable(const struct filter_binder *binder, const struct expr *test)
{
	const struct expr *right = test->operands[1];
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	__cleanup(error__deletep) struct error *err = NULL;

	if (!right || !expr__is_leaf(expr__path_root(right) ?: right, ARG_VARIABLE) ||
	    expr__is_glob(test))
		return;
	err = probe_definition__examine(binder->subject->definition, right, &arg);
	if (!err && (!arg.style.is_literal || streq(test->word, "NULL")))
		pr_notice(
			"filter: beside a string, the word %s is text; write (%s) for the value of that name, or \"%s\"",
			test->word, test->word, test->word);
}

static struct error *bind_literal_text(struct filter_binder *binder, const struct expr *expr,
				       struct filter *test)
{
	enum value_display display = test->value.arg.style.display;
	struct in6_addr address;
	struct glob glob;

	test->kind = TEST_TEXT;
	if (expr->word) {
		strbuf__addstr(&test->text, expr->word);
		note_variable(binder, expr);
	} else {
		token__unquote(expr->operands[1]->text,
			       expr__is_glob(expr)   ? ESCAPES_GLOB :
			       display == SHOW_BYTES ? ESCAPES_C :
						       ESCAPES_PLAIN,
			       &test->text);
	}
	if (display == SHOW_IP) {
		bool is_v6 = strchr(strbuf__str(&test->text), ':');

		if (expr__is_glob(expr) ||
		    inet_pton(is_v6 ? AF_INET6 : AF_INET, strbuf__str(&test->text), &address) != 1)
			return error__new(EINVAL, "'%s' is not an IP address",
					  strbuf__str(&test->text));
		strbuf__truncate(&test->text, 0);
		strbuf__add(&test->text, &address,
			    is_v6 ? sizeof(address) : sizeof(struct in_addr));
	}
	if (expr__is_glob(expr))
		return glob__compile(&glob, strbuf__str(&test->text));
	if (test->text.len >= FILTER_MAX_TEXT)
		return error__new(E2BIG, "a string has fewer than %d characters", FILTER_MAX_TEXT);
	return NULL;
}

static bool is_comparable(const struct probe_arg *arg)
{
	return value_type__is_string(arg->type) &&
	       (arg->style.display == SHOW_PLAIN || arg->style.display == SHOW_BYTES ||
		arg->style.display == SHOW_IP);
}

static bool has_literal(const struct expr *test)
{
	return test->word || test->operands[1]->op == EXPR_QUOTED;
}

static struct error *bind_text(struct filter_binder *binder, const struct expr *expr,
			       const struct expr *read, struct filter *test)
{
	bool is_list = test->value.arg.style.display == SHOW_LIST;
	const struct expr *right = expr->operands[1];

	if ((!is_comparable(&test->value.arg) && !is_list) ||
	    (!expr__is_equality(expr) && !expr__is_glob(expr)))
		return check_number(&test->value.arg, expr->operands[0]->text);
	query_subject__add(binder->subject, read, &test->value);
	binder->at = expr->word ? expr->word_at : right->at;
	if (has_literal(expr))
		return bind_literal_text(binder, expr, test);
	if (expr__is_glob(expr))
		return error__new(EINVAL, "a glob is a word, or text in quotes");
	if (is_list)
		return error__new(EINVAL, "a list is compared with a word, or with text in quotes");
	test->kind = TEST_TEXTS;
	TRY(query_subject__bind(binder->subject, right, USE_TEXT, &test->other));
	if (!is_comparable(&test->other.arg))
		return error__new(EINVAL, "'%s' is a string, and '%s' is not one",
				  expr->operands[0]->text, right->text);
	return NULL;
}

/* These words could be text, but are hardly ever meant so beside a pointer. */
static bool is_surely_value(const struct expr *test)
{
	return test->word && test->operands[1] &&
	       (test->word[0] == '$' || text__after(test->word, "-E") || streq(test->word, "NULL"));
}

/*
 * A word or a glob is compared with text, and a pointer with 0 or a hexadecimal number. Any other
 * number, such as 404, can be either. Two values are text if both are pointers to char, or if the
 * right one is text by itself.
 */
static enum value_use use_in(const struct filter_binder *binder, const struct expr *test)
{
	struct literal literal = literal_of(test->word ?: "");
	__cleanup(error__deletep) struct error *err = NULL;
	QUERY_VALUE(right);
	EXPR(read);

	if (expr__is_glob(test))
		return USE_TEXT;
	if (!expr__is_equality(test) || is_surely_value(test))
		return USE_NUMBER;
	if (literal.is_number)
		return literal.number && !literal.is_hex && expr__path_root(test->operands[0]) ?
			       USE_ANY :
			       USE_NUMBER;
	if (has_literal(test))
		return USE_TEXT;
	err = query_subject__examine(binder->subject, test->operands[1], USE_ANY, &right, &read);
	if (err || !value_type__is_string(right.arg.type) || !expr__path_root(test->operands[0]))
		return USE_NUMBER;
	return expr__equal(read, test->operands[1]) ? USE_TEXT : USE_ANY;
}

static struct error *bind_test(struct filter_binder *binder, const struct expr *expr,
			       struct filter *test)
{
	const struct expr *left = expr->operands[0];
	EXPR(read);

	test->op = expr->op;
	binder->at = left->at;
	TRY(query_subject__examine(binder->subject, left, use_in(binder, expr), &test->value,
				   &read));
	return value_type__is_string(test->value.arg.type) ? bind_text(binder, expr, read, test) :
							     bind_number(binder, expr, read, test);
}

/* Whether the word in "!a == WORD" stands for itself, as in "!a == 1", or is a variable. */
static bool negates_whole(const struct filter_binder *binder, const struct expr *test)
{
	const struct expr *operand = expr__negated_operand(test);
	__cleanup(error__deletep) struct error *err = NULL;
	QUERY_VALUE(left);
	EXPR(read);

	if (!operand)
		return false;
	err = query_subject__examine(binder->subject, operand, use_in(binder, test), &left, &read);
	if (test->word && (err || value_type__is_string(left.arg.type) ||
			   literal_beside(&left.arg, test->word).is_number))
		return true;
	pr_warning(
		"filter: in '%s', the '!' applies to '%s' alone, as in C; parentheses say which is meant",
		test->text, operand->text);
	return false;
}

/* Puts the quoted text of a test on its right. */
static struct expr *swap_sides(const struct expr *test)
{
	struct expr *swapped = expr__copy(test), *left = swapped->operands[0];

	swapped->operands[0] = swapped->operands[1];
	swapped->operands[1] = left;
	free(take_ptr(swapped->word));
	return swapped;
}

static struct error *bind_part(struct filter_binder *binder, const struct expr *expr,
			       struct filter **result)
{
	struct filter *filter;
	EXPR(rewritten);

	if (expr__is_test(expr) && negates_whole(binder, expr))
		expr = rewritten = expr__negate_whole(expr__copy(expr));
	else if (expr__is_equality(expr) && *expr->operands[0]->text == '"' && expr->operands[1])
		expr = rewritten = swap_sides(expr);
	*result = filter = xzalloc(sizeof(*filter));
	if (expr->op == EXPR_OR || expr->op == EXPR_AND || expr->op == EXPR_NOT) {
		filter->kind = expr->op == EXPR_OR  ? TEST_OR :
			       expr->op == EXPR_AND ? TEST_AND :
						      TEST_NOT;
		TRY(bind_part(binder, expr->operands[0], &filter->parts[0]));
		return expr->operands[1] ? bind_part(binder, expr->operands[1], &filter->parts[1]) :
					   NULL;
	}
	binder->at = expr->at;
	if (++binder->nr_tests > FILTER_MAX_TESTS)
		return error__new(E2BIG, "a filter has at most %d tests", FILTER_MAX_TESTS);
	return expr__is_test(expr) ? bind_test(binder, expr, filter) :
				     bind_expression(binder, expr, filter);
}

struct error *filter__bind(const struct expr *condition, const char *text,
			   const struct query_subject *subject, struct filter **filter)
{
	struct filter_binder binder = { .subject = subject };
	struct error *err = bind_part(&binder, condition, filter);

	if (err && binder.at <= strlen(text) && text__after(text + binder.at, "func") &&
	    err->code == ENOENT)
		err = error__hint(err, "'func' can be counted by, but not tested");
	return err ? error__point_at(error__wrap(err, "filter"), text,
				     min(binder.at, strlen(text))) :
		     NULL;
}

void filter__mark_args(const struct filter *filter, const struct probe_event *event,
		       bool *is_tested)
{
	if (!filter)
		return;
	filter__mark_args(filter->parts[0], event, is_tested);
	filter__mark_args(filter->parts[1], event, is_tested);
	if (filter->kind >= TEST_NUMBER)
		is_tested[query_value__index(&filter->value, event)] = true;
	if (filter->kind == TEST_TEXTS)
		is_tested[query_value__index(&filter->other, event)] = true;
}
