// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/expr.h"

#include <ctype.h>

#include "base/text.h"

/* Of the text around a caret. */
#define CONTEXT 60UL

struct expr *expr__new(enum expr_op op, struct expr *operand, const char *fmt, ...)
{
	struct expr *expr = xzalloc(sizeof(*expr));
	va_list args;

	va_start(args, fmt);
	expr->text = xvasprintf(fmt, args);
	va_end(args);
	expr->op = op;
	expr->at = operand ? operand->at : 0;
	expr->operands[0] = operand;
	return expr;
}

struct expr *expr__as_string(const struct expr *expr)
{
	struct expr *typed = expr__new(EXPR_TYPED, expr__copy(expr), "%s:string", expr->text);

	typed->suffix.cast = CAST_STRING;
	return typed;
}

struct expr *expr__as_word(const struct expr *expr)
{
	struct expr *typed = expr__new(EXPR_TYPED, expr__copy(expr), "%s", expr->text);

	typed->suffix =
		(struct type_suffix){ .cast = CAST_TYPE, .type = { .kind = VALUE_HEX, .size = 8 } };
	return typed;
}

static char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

struct expr *expr__copy(const struct expr *expr)
{
	struct expr *copy;

	if (!expr)
		return NULL;
	copy = xmalloc(sizeof(*copy));
	*copy = *expr;
	for (size_t i = 0; i < EXPR_MAX_OPERANDS; i++)
		copy->operands[i] = expr__copy(expr->operands[i]);
	copy->text = copy_text(expr->text);
	copy->symbol = copy_text(expr->symbol);
	copy->file = copy_text(expr->file);
	copy->word = copy_text(expr->word);
	return copy;
}

struct expr *expr__of_name(const char *name)
{
	struct expr *leaf = expr__new(EXPR_LEAF, NULL, "%s", name);

	leaf->symbol = xstrdup(name);
	return leaf;
}

bool expr__equal(const struct expr *a, const struct expr *b)
{
	if (!a || !b)
		return a == b;
	for (size_t i = 0; i < EXPR_MAX_OPERANDS; i++) {
		if (!expr__equal(a->operands[i], b->operands[i]))
			return false;
	}
	return a->op == b->op && a->kind == b->kind && a->suffix.cast == b->suffix.cast &&
	       a->is_own == b->is_own && a->start_leaves == b->start_leaves &&
	       streq(a->text, b->text);
}

void expr__delete(struct expr *expr)
{
	if (!expr)
		return;
	for (size_t i = 0; i < EXPR_MAX_OPERANDS; i++)
		expr__delete(expr->operands[i]);
	free(expr->text);
	free(expr->symbol);
	free(expr->file);
	free(expr->word);
	free(expr);
}

const struct expr *expr__find_leaf(const struct expr *expr, enum arg_kind kind)
{
	const struct expr *found = expr__is_leaf(expr, kind) ? expr : NULL;

	expr__for_each_operand(operand, expr) found = found ?: expr__find_leaf(*operand, kind);
	return found;
}

bool expr__has(const struct expr *expr, enum expr_op op)
{
	expr__for_each_operand(operand, expr)
	{
		if (expr__has(*operand, op))
			return true;
	}
	return expr->op == op;
}

bool expr__is_number(const struct expr *expr, s64 *value)
{
	bool is_negative = expr->op == EXPR_NEGATE;
	const struct expr *number = is_negative ? expr->operands[0] : expr;

	*value = (s64)(is_negative ? -(u64)number->value : (u64)number->value);
	return number->op == EXPR_NUMBER;
}

const struct expr *expr__path_root(const struct expr *expr)
{
	s64 index;

	switch (expr->op) {
	case EXPR_LEAF:
		return expr;
	case EXPR_INDEX:
		return expr__is_number(expr->operands[1], &index) ?
			       expr__path_root(expr->operands[0]) :
			       NULL;
	case EXPR_MEMBER:
	case EXPR_READ:
	case EXPR_TYPED:
	case EXPR_AT_EXIT:
	case EXPR_AT_USER:
		return expr__path_root(expr->operands[0]);
	default:
		return NULL;
	}
}

struct expr *expr__negated_operand(const struct expr *test)
{
	struct expr *operand = expr__is_test(test) ? test->operands[0] : NULL;

	if (!operand || operand->op != EXPR_NOT)
		return NULL;
	while (operand->op == EXPR_NOT && !operand->in_parentheses)
		operand = operand->operands[0];
	return !operand->in_parentheses && expr__path_root(operand) ? operand : NULL;
}

struct expr *expr__negate_whole(struct expr *test)
{
	struct expr *outermost = test->operands[0], *innermost = outermost;

	while (innermost->operands[0]->op == EXPR_NOT)
		innermost = innermost->operands[0];
	test->operands[0] = innermost->operands[0];
	innermost->operands[0] = test;
	free(outermost->text);
	outermost->text = xstrdup(test->text);
	return outermost;
}

struct error *error__point_at(struct error *err, const char *text, size_t at)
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
	return error__detail(error__detail(err, "%s", shown), "%*s^", column, "");
}
