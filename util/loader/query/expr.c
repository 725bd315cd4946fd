// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/expr.h"

struct expr *expr__new(enum expr_op op, size_t at, struct expr *left, struct expr *right)
{
	struct expr *expr = xmalloc(sizeof(*expr));

	*expr = (struct expr){ .op = op, .at = at, .left = left, .right = right };
	return expr;
}

struct expr *expr__copy(const struct expr *expr)
{
	struct expr *copy;

	if (!expr)
		return NULL;
	copy = xmalloc(sizeof(*copy));
	*copy = *expr;
	copy->left = expr__copy(expr->left);
	copy->right = expr__copy(expr->right);
	copy->text = expr->text ? xstrdup(expr->text) : NULL;
	return copy;
}

void expr__delete(struct expr *expr)
{
	if (!expr)
		return;
	expr__delete(expr->left);
	expr__delete(expr->right);
	free(expr->text);
	free(expr);
}
