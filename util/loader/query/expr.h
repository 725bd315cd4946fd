/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_EXPR_H
#define PERF_BPF_LOADER_QUERY_EXPR_H

/*
 * The expressions of a query. A filter is a condition; the operands of --by, --sum and --hist are
 * values. A tree goes through three stages, each in a file of its own:
 *
 *   loader/query/parse.c       builds it from text, and looks nothing up
 *   loader/query/expr-type.c   binds a copy of it to one probe or tracepoint: finds the fields,
 *                              gives each value its type, and checks the operators
 *   loader/query/expr-code.c   turns that copy into BPF instructions
 */

#include "loader/query/field.h"

enum expr_op {
	/* Conditions made of conditions, from the loosest binding. EXPR_NOT has only `left`. */
	EXPR_OR,
	EXPR_AND,
	EXPR_NOT,
	/* Conditions made of two values. */
	EXPR_EQ,
	EXPR_NE,
	EXPR_LT,
	EXPR_LE,
	EXPR_GT,
	EXPR_GE,
	EXPR_BITS,
	EXPR_GLOB,
	EXPR_NOT_GLOB,
	/* Values. */
	EXPR_FIELD,
	EXPR_LITERAL,
};

/* A literal has no type of its own: 404 is text if it is compared with text. */
struct literal {
	bool is_number, is_negative, is_hex;
	u64 number;
};

struct expr {
	enum expr_op op;
	size_t at;                 /* its offset in the filter's text, for errors */
	struct expr *left, *right; /* owned; or NULL */
	/*
	 * A field's name, or a literal without its quotes; NULL for the 0 that a bare field
	 * implies.
	 */
	char *text;
	struct literal literal;

	/* For a value, once it is bound. */
	struct value_type type;
	struct field field; /* of EXPR_FIELD */
};

/* Takes over LEFT and RIGHT. */
struct expr *expr__new(enum expr_op op, size_t at, struct expr *left, struct expr *right);
/* These accept NULL. */
struct expr *expr__copy(const struct expr *expr);
void expr__delete(struct expr *expr);
DEFINE_CLEANUP(expr__delete, struct expr)

static inline bool expr__is_logical(const struct expr *expr)
{
	return expr->op == EXPR_OR || expr->op == EXPR_AND || expr->op == EXPR_NOT;
}

static inline bool expr__is_equality(const struct expr *expr)
{
	return expr->op == EXPR_EQ || expr->op == EXPR_NE;
}

static inline bool expr__is_glob(const struct expr *expr)
{
	return expr->op == EXPR_GLOB || expr->op == EXPR_NOT_GLOB;
}

static inline bool expr__is_field(const struct expr *expr, enum field_source source)
{
	return expr->op == EXPR_FIELD && expr->field.source == source;
}

/* Whether LITERAL is positive as written, but has the sign bit of the signed type that it got. */
static inline bool expr__sets_sign(const struct expr *literal)
{
	return literal->type.kind == VALUE_SIGNED && !literal->literal.is_negative &&
	       literal->literal.number >> (8 * literal->type.size - 1) == 1;
}

#endif
