/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_PARSE_H
#define PERF_BPF_LOADER_QUERY_PARSE_H

/*
 * From text to expressions. Nothing is looked up here. The grammar of a filter is:
 *
 *   any   = all ("||" all)*
 *   all   = unary ("&&" unary)*
 *   unary = "!" unary | "(" any ")" | FIELD [OP LITERAL]
 */

#include "loader/query/expr.h"

#define FILTER_MAX_LENGTH 4096
#define FILTER_MAX_DEPTH 32
#define FILTER_MAX_TESTS 64

struct error *filter__parse(const char *text, struct expr **condition);
/* Quotes the filter TEXT under ERR, with a caret below the offset AT. */
struct error *filter__point_at(const char *text, size_t at, struct error *err);
/* The operand of --by, --sum or --hist. All of TEXT is a field, which may be any probe argument. */
struct expr *operand__parse(const char *text);

#endif
