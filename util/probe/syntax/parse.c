// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each function puts a node in *RESULT as soon as that exists, so the root owns all that was built
 * if one fails. The parser's position is then that of the fault.
 */
#include "probe/syntax/parse.h"

#include <ctype.h>

#include "probe/syntax/token.h"

struct expr_parser {
	const char *text, *at;
	bool is_filter;
	unsigned int depth, nr_nodes;
	unsigned int nr_brackets; /* that are open */
	unsigned int nr_indexes;  /* those of them that are square */
	bool is_in_choice;        /* between "?" and ":", where a colon is no type's */
	bool has_outer_type;      /* an operand outside all brackets has had a :TYPE */
};

static struct error *parse_choice(struct expr_parser *parser, struct expr **result);

static const char *next(const struct expr_parser *parser)
{
	return parser->at + strspn(parser->at, TEXT_BLANKS);
}

static bool take(struct expr_parser *parser, const char *token)
{
	const char *rest = text__after(next(parser), token);

	if (rest)
		parser->at = rest;
	return rest;
}

static struct error *expected(struct expr_parser *parser, const char *what)
{
	parser->at = next(parser);
	return error__new(EINVAL, "%s must come here", what);
}

/* Puts a new node in the place of *RESULT, which becomes its first operand. */
static struct error *wrap(struct expr_parser *parser, enum expr_op op, struct expr **result)
{
	*result = expr__new(op, *result, "%s", "");
	if (++parser->nr_nodes > EXPR_MAX_NODES)
		return error__new(E2BIG, "an expression has at most %d parts", EXPR_MAX_NODES);
	return NULL;
}

/* EXPR is all that was read since START. */
static void finish(const struct expr_parser *parser, const char *start, struct expr *expr)
{
	free(expr->text);
	expr->text = xstrndup(start, parser->at - start);
	expr->at = start - parser->text;
}

static struct error *descend(struct expr_parser *parser)
{
	if (++parser->depth > EXPR_MAX_DEPTH)
		return error__new(E2BIG, "an expression is nested at most %d deep", EXPR_MAX_DEPTH);
	return NULL;
}

static struct error *parse_bracketed(struct expr_parser *parser, struct expr **result)
{
	bool was_in_choice = parser->is_in_choice;

	TRY(descend(parser));
	parser->is_in_choice = false;
	parser->nr_brackets++;
	TRY(parse_choice(parser, result));
	parser->nr_brackets--;
	parser->is_in_choice = was_in_choice;
	parser->depth--;
	return NULL;
}

static struct error *close_parenthesis(struct expr_parser *parser)
{
	return take(parser, ")") ? NULL : expected(parser, "')'");
}

/* The parser is past the name. */
static struct error *parse_call(struct expr_parser *parser, struct expr *call)
{
	if (streq(call->symbol, "str") || streq(call->symbol, "buf"))
		call->op = *call->symbol == 's' ? EXPR_STR : EXPR_BUF;
	else if (streq(call->symbol, "len"))
		call->op = EXPR_LEN;
	if (call->op == EXPR_LEAF) {
		parser->at -= strlen(call->symbol);
		return error__hint(
			error__new(EINVAL, "there is no function '%s'", call->symbol),
			"there are str(P, LEN), buf(P, LEN), len(X) and sizeof(X); a type such as :ip, :symbol or :errno goes after a value");
	}
	parser->at++;
	TRY(parse_bracketed(parser, &call->operands[0]));
	if (call->op != EXPR_LEN && take(parser, ","))
		TRY(parse_bracketed(parser, &call->operands[1]));
	return close_parenthesis(parser);
}

static struct error *parse_primary(struct expr_parser *parser, struct expr **result)
{
	const char *start = parser->at;

	if (take(parser, "(")) {
		TRY(parse_bracketed(parser, result));
		(*result)->in_parentheses = true;
		return close_parenthesis(parser);
	}
	if (token__is_read(start)) {
		TRY(wrap(parser, EXPR_READ, result));
		TRY(token__read_offset(&parser->at, *result));
		TRY(parse_bracketed(parser, &(*result)->operands[0]));
		TRY(close_parenthesis(parser));
	} else {
		TRY(token__read_operand(&parser->at, result));
		if (expr__is_leaf(*result, ARG_VARIABLE) && *parser->at == '(')
			TRY(parse_call(parser, *result));
	}
	finish(parser, start, *result);
	return NULL;
}

static struct error *parse_member(struct expr_parser *parser, struct expr **result)
{
	size_t len = token__name_length(next(parser));

	if (!len)
		return expected(parser, "the name of a member");
	TRY(wrap(parser, EXPR_MEMBER, result));
	(*result)->symbol = xstrndup(next(parser), len);
	parser->at = next(parser) + len;
	return NULL;
}

/* In "a.b@FILE", the file is the variable's. */
static struct error *parse_file(struct expr_parser *parser, struct expr *path)
{
	while (path->op == EXPR_MEMBER || path->op == EXPR_INDEX)
		path = path->operands[0];
	if (!expr__is_leaf(path, ARG_VARIABLE))
		return error__new(EINVAL, "only @exit and @user can come here");
	return token__read_file(&parser->at, &path->file);
}

static struct error *parse_postfix(struct expr_parser *parser, struct expr **result)
{
	const char *start = parser->at;
	enum expr_op place;

	TRY(parse_primary(parser, result));
	for (unsigned int nr = 0;; nr++) {
		if (nr > EXPR_MAX_STEPS)
			return error__new(E2BIG, "it has more than %d members and indexes",
					  EXPR_MAX_STEPS);
		if (take(parser, "->") || take(parser, ".")) {
			TRY(parse_member(parser, result));
		} else if (take(parser, "[")) {
			TRY(wrap(parser, EXPR_INDEX, result));
			parser->nr_indexes++;
			TRY(parse_bracketed(parser, &(*result)->operands[1]));
			parser->nr_indexes--;
			if (!take(parser, "]"))
				return expected(parser, "']'");
		} else if (*parser->at == '@' && !token__is_place(parser->at, &place)) {
			TRY(parse_file(parser, *result));
		} else {
			return NULL;
		}
		finish(parser, start, *result);
	}
}

/* The ")" that closes the "(" at OPEN; or NULL. */
static const char *find_close(const char *open)
{
	size_t depth = 0;

	for (const char *at = open; *at; at++) {
		depth += *at == '(';
		if (*at == ')' && !--depth)
			return at;
	}
	return NULL;
}

/* Whether no expression looks like TEXT, or none but a variable with a very odd name. */
static bool is_surely_type(const char *text)
{
	static const char *const words[] = {
		"struct",  "union",    "enum",      "class",    "const",    "volatile",
		"void",    "signed",   "unsigned",  "char",     "short",    "int",
		"long",    "_Bool",    "bool",      "float",    "double",   "size_t",
		"ssize_t", "intptr_t", "uintptr_t", "int8_t",   "int16_t",  "int32_t",
		"int64_t", "uint8_t",  "uint16_t",  "uint32_t", "uint64_t",
	};
	__autofree char *first = xstrndup(text, token__name_length(text));
	const char *rest = text + strlen(first);

	/* A test can end with a star too, as in "(s ~ a*)". */
	if (strpbrk(text, "=~"))
		return false;
	if (*first && text__ends_with(text, "*"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (streq(first, words[i]))
			return !*rest || (isspace((u8)*rest) &&
					  token__name_length(rest + strspn(rest, TEXT_BLANKS)));
	}
	return false;
}

/* Whether TEXT can start an operand, but cannot go on with one. */
static bool starts_only_operand(const char *text)
{
	return token__name_length(text) || (*text && strchr("($\\'", *text)) ||
	       (*text == '!' && text[1] != '=' && text[1] != '~');
}

/* If a type in parentheses comes next, moves past it and returns its text; else NULL. */
static char *take_type(struct expr_parser *parser, bool is_cast)
{
	const char *open = next(parser), *close = *open == '(' ? find_close(open) : NULL;
	__autofree char *inside = close ? xstrndup(open + 1, close - open - 1) : NULL;
	const char *type = inside ? text__trim(inside) : "", *rest;

	if (!*type || isdigit((u8)*type))
		return NULL;
	rest = close + 1 + strspn(close + 1, TEXT_BLANKS);
	if (!is_surely_type(type) &&
	    !(is_cast && !type[token__name_length(type)] && starts_only_operand(rest)))
		return NULL;
	parser->at = close + 1;
	return xstrdup(type);
}

static bool take_prefix(struct expr_parser *parser, enum expr_op *op)
{
	static const struct {
		const char *token;
		enum expr_op op;
	} prefixes[] = {
		{ "-", EXPR_NEGATE }, { "~", EXPR_COMPLEMENT }, { "!", EXPR_NOT },
		{ "*", EXPR_DEREF },  { "&", EXPR_ADDRESS },    { "sizeof", EXPR_SIZEOF },
	};
	size_t name_length = token__name_length(parser->at);

	/* Otherwise "s ~ a* && b" would have a product on its right. */
	if (text__after(parser->at, "&&"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !token__is_read(parser->at); i++) {
		*op = prefixes[i].op;
		if (name_length <= strlen(prefixes[i].token) && take(parser, prefixes[i].token))
			return true;
	}
	return false;
}

static struct error *parse_suffixes(struct expr_parser *parser, const char *start,
				    struct expr **result);

/* In "!a:s32", the type is that of "a". After any other prefix, it is that of the result. */
static struct error *parse_unary(struct expr_parser *parser, struct expr **result)
{
	const char *start = parser->at = next(parser);
	__autofree char *type = NULL;
	enum expr_op op = EXPR_CAST;

	if (*start == '+' && !token__is_read(start))
		start = parser->at = start + 1 + strspn(start + 1, TEXT_BLANKS);
	type = take_type(parser, true);
	if (!type && !take_prefix(parser, &op))
		return parse_postfix(parser, result);
	TRY(wrap(parser, op, result));
	(*result)->symbol = op == EXPR_SIZEOF ? take_type(parser, false) : take_ptr(type);
	if (op != EXPR_SIZEOF || !(*result)->symbol) {
		const char *operand = next(parser);

		TRY(descend(parser));
		TRY(parse_unary(parser, &(*result)->operands[0]));
		if (op == EXPR_NOT)
			TRY(parse_suffixes(parser, operand, &(*result)->operands[0]));
		parser->depth--;
	}
	finish(parser, start, *result);
	return NULL;
}

/* Reads any :TYPE, @exit and @user. The value began at START. */
static struct error *parse_suffixes(struct expr_parser *parser, const char *start,
				    struct expr **result)
{
	for (enum expr_op op;;) {
		if (*parser->at == ':' && !parser->is_in_choice) {
			parser->at++;
			TRY(wrap(parser, EXPR_TYPED, result));
			TRY(token__read_type(&parser->at, &(*result)->suffix));
		} else if (token__is_place(parser->at, &op)) {
			parser->at += strlen("@exit");
			TRY(wrap(parser, op, result));
		} else {
			return NULL;
		}
		finish(parser, start, *result);
	}
}

/* The type at the end of "a+b:x" is the sum's. In "a:s32/b:s32", each operand has its own. */
static bool has_suffixes_of_whole(const struct expr_parser *parser)
{
	struct expr_parser trial = *parser;
	__cleanup(error__deletep) struct error *err = NULL;
	EXPR(suffixes);

	if (parser->is_filter || parser->nr_brackets || parser->has_outer_type)
		return false;
	err = parse_suffixes(&trial, trial.at, &suffixes);
	return !err && !*next(&trial);
}

static struct error *parse_typed(struct expr_parser *parser, struct expr **result)
{
	const char *start = next(parser);

	TRY(parse_unary(parser, result));
	if (has_suffixes_of_whole(parser))
		return NULL;
	parser->has_outer_type |=
		!parser->nr_brackets && *parser->at == ':' && !parser->is_in_choice;
	return parse_suffixes(parser, start, result);
}

struct binary_operator {
	const char *token;
	enum expr_op op;
	unsigned int precedence;
};

static const struct binary_operator *find_operator(const char *text)
{
	/* A token comes before those that it starts with. */
	static const struct binary_operator operators[] = {
		{ "||", EXPR_OR, 1 },  { "&&", EXPR_AND, 2 },    { "|", EXPR_BIT_OR, 3 },
		{ "^", EXPR_XOR, 4 },  { "&", EXPR_BIT_AND, 5 }, { "==", EXPR_EQ, 6 },
		{ "!=", EXPR_NE, 6 },  { "~", EXPR_GLOB, 6 },    { "!~", EXPR_NOT_GLOB, 6 },
		{ "<<", EXPR_SHL, 8 }, { ">>", EXPR_SHR, 8 },    { "<=", EXPR_LE, 7 },
		{ ">=", EXPR_GE, 7 },  { "<", EXPR_LT, 7 },      { ">", EXPR_GT, 7 },
		{ "+", EXPR_ADD, 9 },  { "-", EXPR_SUB, 9 },     { "*", EXPR_MUL, 10 },
		{ "/", EXPR_DIV, 10 }, { "%", EXPR_MOD, 10 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (text__after(text, operators[i].token))
			return &operators[i];
	}
	return NULL;
}

static struct error *parse_binary(struct expr_parser *parser, unsigned int loosest,
				  struct expr **result);

/*
 * The length of the bare word that comes next, if it is all that is left of a test; else 0.
 * A "]" can be part of a glob, except within an index.
 */
static size_t word_length(const struct expr_parser *parser)
{
	const char *ends = parser->nr_indexes ? TEXT_BLANKS "()&|<>=]" : TEXT_BLANKS "()&|<>=";
	const char *text = next(parser);
	size_t len = strcspn(text, ends);
	const char *rest = text + len + strspn(text + len, TEXT_BLANKS);

	if (*text == '"' || *text == '\'')
		return 0;
	if (!*rest || *rest == ')' || (*rest == ']' && parser->nr_indexes))
		return len;
	return text__after(rest, "&&") || text__after(rest, "||") ? len : 0;
}

/* Only the type of the left side can tell whether "a-b" is text, so a word is kept both ways. */
static struct error *parse_right(struct expr_parser *parser, unsigned int loosest,
				 struct expr *node)
{
	const char *word = next(parser);
	bool may_be_text = parser->is_filter && (expr__is_equality(node) || expr__is_glob(node));
	size_t len = parser->is_filter && expr__is_test(node) ? word_length(parser) : 0;
	struct expr_parser before = *parser;
	struct error *err = parse_binary(parser, loosest, &node->operands[1]);
	bool is_whole = !err && parser->at == word + len;

	if (!len || (!is_whole && (!may_be_text || (!err && parser->at > word + len))))
		return err;
	error__delete(err);
	node->word = xstrndup(word, len);
	node->word_at = word - parser->text;
	if (!is_whole) {
		expr__delete(take_ptr(node->operands[1]));
		*parser = before;
		parser->at = word + len;
	}
	return NULL;
}

/* Whether TEST is as "!a == 1", where what follows it does not make it a part of some sum. */
static bool negates_whole(const struct expr_parser *parser, const struct expr *test)
{
	const struct binary_operator *following = find_operator(next(parser));
	const struct expr *right = test->operands[1];
	s64 number;

	return expr__negated_operand(test) && (!following || following->op >= EXPR_AND) &&
	       (!right || right->op == EXPR_QUOTED || expr__is_number(right, &number)) &&
	       !(right && right->in_parentheses);
}

static struct error *parse_binary(struct expr_parser *parser, unsigned int loosest,
				  struct expr **result)
{
	const char *start = next(parser);
	const struct binary_operator *operator;

	TRY(parse_typed(parser, result));
	while ((operator= find_operator(next(parser))) && operator->precedence >= loosest) {
		take(parser, operator->token);
		TRY(wrap(parser, operator->op, result));
		TRY(parse_right(parser, operator->precedence + 1, *result));
		finish(parser, start, *result);
		if (negates_whole(parser, *result))
			*result = expr__negate_whole(*result);
	}
	return *next(parser) == '=' && !operator? expected(parser, "'=='") : NULL;
}

static struct error *parse_choice(struct expr_parser *parser, struct expr **result)
{
	bool was_in_choice = parser->is_in_choice;
	const char *start = next(parser);

	TRY(parse_binary(parser, 0, result));
	if (!take(parser, "?"))
		return NULL;
	TRY(wrap(parser, EXPR_CHOICE, result));
	TRY(descend(parser));
	parser->is_in_choice = true;
	TRY(parse_choice(parser, &(*result)->operands[1]));
	parser->is_in_choice = was_in_choice;
	if (!take(parser, ":"))
		return expected(parser, "':'");
	TRY(parse_choice(parser, &(*result)->operands[2]));
	parser->depth--;
	finish(parser, start, *result);
	return NULL;
}

static struct error *parse_all(struct expr_parser *parser, struct expr **result)
{
	const char *start = next(parser);

	TRY(parse_choice(parser, result));
	TRY(parse_suffixes(parser, start, result));
	return *next(parser) ? expected(parser, "an operator or the end") : NULL;
}

static struct error *parse(const char *text, bool is_filter, struct expr **result)
{
	struct expr_parser parser = { .text = text, .at = text, .is_filter = is_filter };
	struct error *err;
	EXPR(root);

	if (strlen(text) > EXPR_MAX_LENGTH)
		return error__new(E2BIG, "an expression has at most %d characters",
				  EXPR_MAX_LENGTH);
	err = parse_all(&parser, &root);
	if (err)
		return error__point_at(err, text, parser.at - text);
	*result = take_ptr(root);
	return NULL;
}

struct error *expr__parse(const char *text, struct expr **value)
{
	return parse(text, false, value);
}

struct error *expr__parse_filter(const char *text, struct expr **condition)
{
	struct error *err = error__wrap(parse(text, true, condition), "filter");

	return err && *text == '/' ? error__hint(err, "a filter has no slashes around it") : err;
}

void strlist__split_outside(struct strlist *list, const char *text, const char *separators)
{
	size_t depth = 0;
	char quote = '\0';

	for (const char *at = text;; at++) {
		if (!*at || (!depth && !quote && strchr(separators, *at))) {
			__autofree char *piece = xstrndup(text, at - text);

			strlist__split(list, piece, "");
			text = at + 1;
		}
		if (!*at)
			return;
		if (quote && *at == '\\' && at[1])
			at++;
		else if (quote)
			quote = (char)(*at == quote ? '\0' : quote);
		else if (*at == '"' || *at == '\'')
			quote = *at;
		else if (*at == '(' || *at == '[')
			depth++;
		else if (*at == ')' || *at == ']')
			depth -= !!depth;
	}
}
