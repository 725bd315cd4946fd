/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_FILTER_H
#define PERF_BPF_LOADER_QUERY_FILTER_H

/*
 * A filter, bound to one probe or tracepoint: tests, joined by &&, || and "!". A test of a value
 * that cannot be read is false, so each has arguments of its own. Arithmetic is in their fetches;
 * only strings are compared here.
 */

#include "loader/query/subject.h"

#define FILTER_MAX_TESTS 64
/* A test looks at no more of a string than this. */
#define FILTER_MAX_TEXT 1024

enum test_kind {
	TEST_OR,
	TEST_AND,
	TEST_NOT,    /* it has only the first part */
	TEST_NUMBER, /* `value` `op` `number`, by the value's sign */
	TEST_TEXT,   /* `value` against `text`, which is a glob or not as `op` says */
	TEST_TEXTS,  /* `value` against `other` */
};

struct filter {
	enum test_kind kind;
	struct filter *parts[2]; /* owned; or NULL */
	enum expr_op op;
	struct query_value value, other;
	u64 number;
	struct strbuf text;
};

/* CONDITION was parsed from TEXT, which errors quote. */
struct error *filter__bind(const struct expr *condition, const char *text,
			   const struct query_subject *subject, struct filter **filter);
void filter__delete(struct filter *filter);

static inline bool filter__is_glob(const struct filter *test)
{
	return test->kind == TEST_TEXT && (test->op == EXPR_GLOB || test->op == EXPR_NOT_GLOB);
}

/* Sets IS_TESTED for each argument of EVENT that it reads. */
void filter__mark_args(const struct filter *filter, const struct probe_event *event,
		       bool *is_tested);

#endif
