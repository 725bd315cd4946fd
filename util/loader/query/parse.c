// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/parse.h"

#include <ctype.h>
#include <strings.h>

#include "base/strbuf.h"
#include "base/text.h"

#define DIGITS "0123456789"
/* Of the text around the caret. */
#define CONTEXT 60UL

struct expr_parser {
	const char *text, *at;
	unsigned int depth, nr_tests;
};

struct error *filter__point_at(const char *text, size_t at, struct error *err)
{
	size_t start = at - min(at, CONTEXT);
	__autofree char *shown = xstrndup(text + start, at - start + CONTEXT);
	int column = 0;

	for (size_t i = 0; shown[i]; i++) {
		if (iscntrl((unsigned char)shown[i]))
			shown[i] = ' ';
		/* The later bytes of a UTF-8 character take no column. */
		column += i < at - start && (shown[i] & 0xc0) != 0x80;
	}
	return error__detail(error__detail(error__wrap(err, "filter"), "%s", shown), "%*s^", column,
			     "");
}

static size_t position(const struct expr_parser *parser)
{
	return parser->at - parser->text;
}

static struct error *expected(const struct expr_parser *parser, const char *what)
{
	return filter__point_at(parser->text, position(parser),
				error__new(EINVAL, "%s must come here", what));
}

static bool take(struct expr_parser *parser, const char *token)
{
	parser->at += strspn(parser->at, TEXT_BLANKS);
	if (!text__after(parser->at, token))
		return false;
	parser->at += strlen(token);
	parser->at += strspn(parser->at, TEXT_BLANKS);
	return true;
}

static bool unit_factor(const char *unit, u64 *factor)
{
	static const struct {
		const char *name;
		u64 factor;
	} units[] = {
		{ "", 1 },           { "ns", 1 },        { "us", 1000 },     { "ms", 1000000 },
		{ "s", 1000000000 }, { "k", 1 << 10 },   { "kb", 1 << 10 },  { "kib", 1 << 10 },
		{ "m", 1 << 20 },    { "mb", 1 << 20 },  { "mib", 1 << 20 }, { "g", 1 << 30 },
		{ "gb", 1 << 30 },   { "gib", 1 << 30 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		*factor = units[i].factor;
		if (strcasecmp(unit, units[i].name) == 0)
			return true;
	}
	return false;
}

/* Hexadecimal, octal as the kernel's filters have it, or decimal with a unit. Never rounded. */
static bool parse_number(const char *text, u64 *value)
{
	unsigned __int128 total = 0, divisor = 1;
	size_t len = strspn(text, DIGITS);
	const char *unit = text + len;
	u64 factor;

	if (strncasecmp(text, "0x", 2) == 0 || (text[0] == '0' && !*unit))
		return text__c_to_u64(text, value);
	if (*unit == '.')
		unit += 1 + strspn(unit + 1, DIGITS);
	if (!len || unit - text > 24 || !unit_factor(unit, &factor))
		return false;
	for (const char *at = text; at < unit; at++) {
		if (*at != '.')
			total = 10 * total + (*at - '0');
		if (at > text + len)
			divisor *= 10;
	}
	total *= factor;
	*value = total / divisor;
	return total % divisor == 0 && total / divisor <= UINT64_MAX;
}

static struct error *parse_quoted(struct expr_parser *parser, bool is_glob, char **result)
{
	char quote = *parser->at;
	const char *at = parser->at + 1;
	STRBUF(text);

	for (; *at && *at != quote; at++) {
		/* A glob undoes its own escapes. */
		if (*at == '\\' && (at[1] == quote || at[1] == '\\')) {
			if (at[1] == '\\' && is_glob)
				strbuf__addch(&text, '\\');
			at++;
		}
		strbuf__addch(&text, *at);
	}
	if (!*at)
		return filter__point_at(parser->text, position(parser),
					error__new(EINVAL, "this quote is not closed"));
	*result = strbuf__detach(&text);
	parser->at = at + 1;
	return NULL;
}

static struct literal literal_of(const char *word)
{
	const char *digits = word + (word[0] == '-');
	struct literal literal = { 0 };

	literal.is_number = parse_number(digits, &literal.number);
	literal.is_hex = literal.is_number && strncasecmp(digits, "0x", 2) == 0;
	literal.is_negative = literal.is_number && digits != word && literal.number;
	if (literal.is_negative && literal.number > 1ULL << 63)
		literal.is_number = false;
	if (literal.is_negative)
		literal.number = -literal.number;
	return literal;
}

/*
 * The functions below put each node in *RESULT as soon as it exists, so that the root owns all
 * that was built if they fail.
 */
static struct error *parse_literal(struct expr_parser *parser, bool is_glob, struct expr **result)
{
	size_t len = strcspn(parser->at, TEXT_BLANKS "()&|<>=");
	struct expr *expr = *result = expr__new(EXPR_LITERAL, position(parser), NULL, NULL);

	if (*parser->at == '"' || *parser->at == '\'')
		return parse_quoted(parser, is_glob, &expr->text);
	if (!len)
		return expected(parser, "a number or a string");
	expr->text = xstrndup(parser->at, len);
	expr->literal = literal_of(expr->text);
	parser->at += len;
	return NULL;
}

static size_t field_length(const char *text)
{
	size_t len = 0;

	if (!isalpha((unsigned char)text[0]) && text[0] != '_' && text[0] != '$')
		return 0;
	for (bool has_file = false; text[len]; len++) {
		has_file |= text[len] == '@';
		if (text__after(text + len, "->") || text__after(text + len, "[-"))
			len++;
		else if (!isalnum((unsigned char)text[len]) && !strchr("_$.[]:@", text[len]) &&
			 !(has_file && strchr("/-+?*", text[len])))
			break;
	}
	return len;
}

static struct error *parse_field(struct expr_parser *parser, struct expr **result)
{
	size_t len = field_length(parser->at);

	if (!len)
		return expected(parser, "the name of a field");
	*result = expr__new(EXPR_FIELD, position(parser), NULL, NULL);
	(*result)->text = xstrndup(parser->at, len);
	parser->at += len;
	take(parser, "");
	return NULL;
}

static struct error *parse_test(struct expr_parser *parser, struct expr **result)
{
	static const struct {
		const char *token;
		enum expr_op op;
	} ops[] = {
		{ "==", EXPR_EQ },  { "!=", EXPR_NE },       { "<=", EXPR_LE },
		{ ">=", EXPR_GE },  { "<", EXPR_LT },        { ">", EXPR_GT },
		{ "~", EXPR_GLOB }, { "!~", EXPR_NOT_GLOB }, { "&", EXPR_BITS },
	};
	struct expr *test = *result = expr__new(EXPR_NE, position(parser), NULL, NULL);

	TRY(parse_field(parser, &test->left));
	if (++parser->nr_tests > FILTER_MAX_TESTS)
		return error__new(E2BIG, "a filter has at most %d tests", FILTER_MAX_TESTS);
	for (size_t i = 0; i < ARRAY_SIZE(ops) && !text__after(parser->at, "&&"); i++) {
		if (take(parser, ops[i].token)) {
			test->op = ops[i].op;
			return parse_literal(parser, expr__is_glob(test), &test->right);
		}
	}
	if (*parser->at == '=')
		return expected(parser, "'=='");
	/* A bare field means "!= 0". */
	test->right = expr__new(EXPR_LITERAL, test->at, NULL, NULL);
	test->right->literal.is_number = true;
	return NULL;
}

static struct error *parse_list(struct expr_parser *parser, enum expr_op op, struct expr **result);

static struct error *parse_unary(struct expr_parser *parser, struct expr **result)
{
	size_t at = position(parser);
	bool negated = take(parser, "!");

	if (!negated && !take(parser, "("))
		return parse_test(parser, result);
	if (++parser->depth > FILTER_MAX_DEPTH)
		return error__new(E2BIG, "a filter is nested at most %d deep", FILTER_MAX_DEPTH);
	TRY(negated ? parse_unary(parser, result) : parse_list(parser, EXPR_OR, result));
	parser->depth--;
	if (negated)
		*result = expr__new(EXPR_NOT, at, *result, NULL);
	return negated || take(parser, ")") ? NULL : expected(parser, "')'");
}

/* OP is EXPR_OR or EXPR_AND. */
static struct error *parse_list(struct expr_parser *parser, enum expr_op op, struct expr **result)
{
	for (struct expr **next = result;; next = &(*result)->right) {
		size_t at;

		TRY(op == EXPR_OR ? parse_list(parser, EXPR_AND, next) : parse_unary(parser, next));
		at = position(parser);
		if (!take(parser, op == EXPR_OR ? "||" : "&&"))
			return NULL;
		*result = expr__new(op, at, *result, NULL);
	}
}

struct error *filter__parse(const char *text, struct expr **condition)
{
	struct expr_parser parser = { .text = text, .at = text };
	__cleanup(expr__deletep) struct expr *root = NULL;

	if (strlen(text) > FILTER_MAX_LENGTH)
		return error__new(E2BIG, "a filter has at most %d characters", FILTER_MAX_LENGTH);
	TRY(parse_list(&parser, EXPR_OR, &root));
	if (*parser.at)
		return expected(&parser, "'&&', '||' or the end");
	*condition = take_ptr(root);
	return NULL;
}

struct expr *operand__parse(const char *text)
{
	struct expr *expr = expr__new(EXPR_FIELD, 0, NULL, NULL);

	expr->text = xstrdup(text);
	return expr;
}
