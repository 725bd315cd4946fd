/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_PARSE_H
#define PERF_BPF_LOADER_QUERY_PARSE_H

/*
 * The filter of a one-line probe, parsed. Text only.
 *
 *   any   = all ("||" all)*
 *   all   = unary ("&&" unary)*
 *   unary = "!" unary | "(" any ")" | FIELD [OP VALUE]
 */

#include "base/array.h"
#include "base/error.h"

#define FILTER_MAX_LENGTH 4096
#define FILTER_MAX_DEPTH 32
#define FILTER_MAX_TESTS 64

enum filter_op {
	FILTER_OR,
	FILTER_AND,
	FILTER_NOT,
	/* Tests. */
	FILTER_EQ,
	FILTER_NE,
	FILTER_LT,
	FILTER_LE,
	FILTER_GT,
	FILTER_GE,
	FILTER_BITS,
	FILTER_GLOB,
	FILTER_NOT_GLOB,
};

struct filter_node {
	enum filter_op op;
	size_t left, right; /* indices of operands; FILTER_NOT has only `left` */

	/* Tests. */
	char *field;
	char *text; /* the value, without its quotes */
	bool is_number, is_negative, is_hex;
	u64 number;
	size_t field_at, value_at; /* in the filter's text */
};

struct filter {
	const char *text; /* borrowed */
	ARRAY(struct filter_node) nodes;
	size_t root;
};

/* FILTER must be zeroed, and released whatever the result. */
struct error *filter__parse(struct filter *filter, const char *text);
void filter__release(struct filter *filter);
/* Quotes the filter under ERR, with a caret below the place AT. */
struct error *filter__point_at(const struct filter *filter, size_t at, struct error *err);

static inline bool filter_node__is_test(const struct filter_node *node)
{
	return node->op >= FILTER_EQ;
}

static inline bool filter_node__is_glob(const struct filter_node *node)
{
	return node->op == FILTER_GLOB || node->op == FILTER_NOT_GLOB;
}

#endif
