/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_DUPLICATE_STMTS_H
#define PERF_BPF_PROBE_SOURCE_DUPLICATE_STMTS_H

/* Drops the is_stmt rows that gcc has duplicated without the code of their statement. */

#include "probe/code/body.h"

/* STMTS are is_stmt rows of one source position. Removes those that only repeat another. */
void duplicate_stmts__drop(struct body *body, struct line_rows *stmts, bool are_calls);

#endif
