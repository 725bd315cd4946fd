/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_TOKEN_H
#define PERF_BPF_PROBE_SYNTAX_TOKEN_H

/*
 * The words of an expression. Each reader starts at *AT and moves it past what it has read. After a
 * failure, *AT is at the fault.
 */

#include "probe/syntax/expr.h"

/* Of letters, digits, '_', "::" and, for names in other scripts, all that is not ASCII. */
size_t token__name_length(const char *text);
/* Hexadecimal, octal, or decimal with a unit such as k or ms. It is never rounded. */
bool token__to_number(const char *text, u64 *value);

/* A number, quoted text, a name, or a value that starts with one of $, %, @ and backslash. */
struct error *token__read_operand(const char **at, struct expr **operand);
/* Whether TEXT starts with +OFFSET( or -OFFSET(, perhaps with a "u" after the sign. */
bool token__is_read(const char *text);
/* Reads that, and makes READ an EXPR_READ. */
struct error *token__read_offset(const char **at, struct expr *read);
/* What follows a colon. */
struct error *token__read_type(const char **at, struct type_suffix *suffix);
/* If TEXT starts with @exit or @user, gives its op and returns true. */
bool token__is_place(const char *text, enum expr_op *op);
/* The FILE that follows an '@'. */
struct error *token__read_file(const char **at, char **file);

enum text_escapes {
	ESCAPES_PLAIN, /* a backslash escapes only the quote and itself */
	ESCAPES_GLOB,  /* only the quote, since a glob undoes its own */
	ESCAPES_C,     /* also \n, \r, \t, \0 and \xNN */
};

/* Appends what the text of an EXPR_QUOTED stands for. */
void token__unquote(const char *quoted, enum text_escapes escapes, struct strbuf *out);

#endif
