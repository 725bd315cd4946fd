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
	struct filter *filter;
	const char *at;
	unsigned int depth, nr_tests;
};

struct error *filter__point_at(const struct filter *filter, size_t at, struct error *err)
{
	size_t start = at - min(at, CONTEXT);
	__autofree char *shown = xstrndup(filter->text + start, at - start + CONTEXT);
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
	return parser->at - parser->filter->text;
}

static struct error *expected(const struct expr_parser *parser, const char *what)
{
	return filter__point_at(parser->filter, position(parser),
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

static struct error *parse_quoted(struct expr_parser *parser, struct filter_node *node)
{
	char quote = *parser->at;
	const char *at = parser->at + 1;
	STRBUF(text);

	for (; *at && *at != quote; at++) {
		/* A glob undoes its own escapes. */
		if (*at == '\\' && (at[1] == quote || at[1] == '\\')) {
			if (at[1] == '\\' && filter_node__is_glob(node))
				strbuf__addch(&text, '\\');
			at++;
		}
		strbuf__addch(&text, *at);
	}
	if (!*at)
		return filter__point_at(parser->filter, position(parser),
					error__new(EINVAL, "this quote is not closed"));
	node->text = strbuf__detach(&text);
	parser->at = at + 1;
	return NULL;
}

static struct error *parse_value(struct expr_parser *parser, struct filter_node *node)
{
	size_t len = strcspn(parser->at, TEXT_BLANKS "()&|<>=");
	const char *digits;

	node->value_at = position(parser);
	if (*parser->at == '"' || *parser->at == '\'')
		return parse_quoted(parser, node);
	if (!len)
		return expected(parser, "a number or a string");
	node->text = xstrndup(parser->at, len);
	digits = node->text + (node->text[0] == '-');
	node->is_number = parse_number(digits, &node->number);
	node->is_hex = node->is_number && strncasecmp(digits, "0x", 2) == 0;
	node->is_negative = node->is_number && digits != node->text && node->number;
	if (node->is_negative && node->number > 1ULL << 63)
		node->is_number = false;
	if (node->is_negative)
		node->number = -node->number;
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

static struct error *parse_test(struct expr_parser *parser, size_t *result)
{
	static const struct {
		const char *token;
		enum filter_op op;
	} ops[] = {
		{ "==", FILTER_EQ },  { "!=", FILTER_NE },       { "<=", FILTER_LE },
		{ ">=", FILTER_GE },  { "<", FILTER_LT },        { ">", FILTER_GT },
		{ "~", FILTER_GLOB }, { "!~", FILTER_NOT_GLOB }, { "&", FILTER_BITS },
	};
	size_t len = field_length(parser->at);
	struct filter_node *node;

	if (!len)
		return expected(parser, "the name of a field");
	if (++parser->nr_tests > FILTER_MAX_TESTS)
		return error__new(E2BIG, "a filter has at most %d tests", FILTER_MAX_TESTS);
	*result = parser->filter->nodes.nr;
	node = array__push(&parser->filter->nodes);
	node->field = xstrndup(parser->at, len);
	node->field_at = node->value_at = position(parser);
	parser->at += len;
	take(parser, "");
	for (size_t i = 0; i < ARRAY_SIZE(ops) && !text__after(parser->at, "&&"); i++) {
		node->op = ops[i].op;
		if (take(parser, ops[i].token))
			return parse_value(parser, node);
	}
	if (*parser->at == '=')
		return expected(parser, "'=='");
	node->op = FILTER_NE;
	node->is_number = true;
	return NULL;
}

static size_t add_node(struct expr_parser *parser, enum filter_op op, size_t left, size_t right)
{
	array__add(&parser->filter->nodes,
		   (struct filter_node){ .op = op, .left = left, .right = right });
	return parser->filter->nodes.nr - 1;
}

static struct error *parse_list(struct expr_parser *parser, enum filter_op op, size_t *result);

static struct error *parse_unary(struct expr_parser *parser, size_t *result)
{
	bool negated = take(parser, "!");

	if (!negated && !take(parser, "("))
		return parse_test(parser, result);
	if (++parser->depth > FILTER_MAX_DEPTH)
		return error__new(E2BIG, "a filter is nested at most %d deep", FILTER_MAX_DEPTH);
	TRY(negated ? parse_unary(parser, result) : parse_list(parser, FILTER_OR, result));
	parser->depth--;
	if (negated)
		*result = add_node(parser, FILTER_NOT, *result, 0);
	return negated || take(parser, ")") ? NULL : expected(parser, "')'");
}

static struct error *parse_list(struct expr_parser *parser, enum filter_op op, size_t *result)
{
	bool first = true;

	do {
		size_t next = 0;

		TRY(op == FILTER_OR ? parse_list(parser, FILTER_AND, &next) :
				      parse_unary(parser, &next));
		*result = first ? next : add_node(parser, op, *result, next);
		first = false;
	} while (take(parser, op == FILTER_OR ? "||" : "&&"));
	return NULL;
}

struct error *filter__parse(struct filter *filter, const char *text)
{
	struct expr_parser parser = { .filter = filter, .at = text };

	filter->text = text;
	if (strlen(text) > FILTER_MAX_LENGTH)
		return error__new(E2BIG, "a filter has at most %d characters", FILTER_MAX_LENGTH);
	TRY(parse_list(&parser, FILTER_OR, &filter->root));
	return *parser.at ? expected(&parser, "'&&', '||' or the end") : NULL;
}

void filter__release(struct filter *filter)
{
	array__for_each(node, &filter->nodes) {
		free(node->field);
		free(node->text);
	}
	array__release(&filter->nodes);
}
