/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_RESULT_H
#define PERF_BPF_PROBE_VAR_RESULT_H

/* Where a function's result is when it returns. */

#include "probe/code/source-site.h"
#include "probe/var/location.h"

/* Returns the result's type, whose tag is 0 if there is none. */
struct type location__init_result(struct location *location, struct site_frame *frame);

#define RESULT_MAY_BE_DROPPED "may be optimized out, since no caller is seen to take it"

/* An array counts as a struct. *IS_IN_REGISTERS: it is known to be, which it is only in C. */
bool result__is_struct(const struct source_site *site, bool *is_in_registers);

#endif
