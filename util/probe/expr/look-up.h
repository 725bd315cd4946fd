/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_LOOK_UP_H
#define PERF_BPF_PROBE_EXPR_LOOK_UP_H

/* The names in an expression that are not variables: types, enumerators and errors. */

#include "probe/expr/compiler.h"

/* TEXT is as a cast has it. The site's own source file is asked first. */
struct error *compiler__find_type(struct compiler *compiler, const char *text,
				  struct source_type *type);
/* False if NAME is no constant here. */
bool compiler__find_constant(struct compiler *compiler, const char *name, struct operand *value);

#endif
