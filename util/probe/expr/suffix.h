/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_SUFFIX_H
#define PERF_BPF_PROBE_EXPR_SUFFIX_H

/* The :TYPE after a value. */

#include "probe/expr/place.h"

/* TYPED is the EXPR_TYPED, and PLACE its operand. */
struct error *place__load_as(struct compiler *compiler, const struct place *place,
			     const struct expr *typed, struct operand *value);

/* Has VALUE shown as ENOENT or -ENOENT, as far as its type allows. */
void operand__name_errors(struct operand *value, bool only_negative);
/* The number of an error such as ENOENT; 0 if NAME is none. */
int errno_name__find(const char *name);

#endif
