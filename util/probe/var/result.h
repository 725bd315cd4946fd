/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_RESULT_H
#define PERF_BPF_PROBE_VAR_RESULT_H

/* Where a function's result is when it returns. */

#include "probe/code/source-site.h"
#include "probe/var/location.h"

/* Returns the result's type, whose tag is 0 if there is none. */
struct type location__init_result(struct location *location, struct site_frame *frame);

#define RESULT_MAY_BE_DROPPED "may be optimized out, since no caller is seen to take it"
#define RESULT_MAY_HAVE_MOVED \
	"is optimized out, or the compiler passes its address in a way of its own"

/* An array counts as a struct. *IS_IN_REGISTERS: it is known to be, which it is only in C. */
bool result__is_struct(const struct source_site *site, bool *is_in_registers);
/* Whether the result is in memory, at an address that only the function's entry has. */
bool result__needs_entry(const struct source_site *site);
/*
 * For such a result. A compiler that sees every caller may drop it, or pass its address as the
 * first argument.
 */
bool result__may_have_moved(struct debuginfo *info, const struct source_site *site);
/*
 * Whether no caller takes the result of a function that is not static, but has a local symbol. That
 * is either link-time optimisation, which may have dropped it, or only hidden visibility.
 */
bool result__is_doubtful(struct debuginfo *info, const struct source_site *site);

#endif
