/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_PARSE_H
#define PERF_BPF_PROBE_SYNTAX_PARSE_H

/*
 * From text to an expression. The grammar is C's, without assignments and commas:
 *
 *   choice  = binary ["?" choice ":" choice]
 *   binary  = typed (OPERATOR typed)*, by C's precedence; "~" and "!~" bind as "==" does
 *   typed   = unary (":" TYPE | "@exit" | "@user")*
 *   unary   = ("-" | "+" | "~" | "!" | "*" | "&" | "(" C_TYPE ")" | "sizeof") unary | postfix
 *   postfix = primary (("." | "->") NAME | "[" choice "]" | "@" FILE)*
 *   primary = OPERAND | "(" choice ")" | "+" OFFSET "(" choice ")" | FUNCTION "(" choices ")"
 *
 * The parser does not know which names are types. So "(name)" is a cast only if what follows it
 * could not go on with an expression.
 */

#include "base/text.h"
#include "probe/syntax/expr.h"

#define EXPR_MAX_LENGTH 4096
#define EXPR_MAX_DEPTH 32
#define EXPR_MAX_NODES 1024

/* The errors of both quote TEXT, with a caret. */
struct error *expr__parse(const char *text, struct expr **value);
/* Here a bare word may stand for text. */
struct error *expr__parse_filter(const char *text, struct expr **condition);

/* As strlist__split(), but not inside parentheses, brackets or quotes. */
void strlist__split_outside(struct strlist *list, const char *text, const char *separators);

#endif
