/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_FILTER_CODE_H
#define PERF_BPF_LOADER_QUERY_FILTER_CODE_H

/* The BPF code of a filter. */

#include "loader/codegen/wrapping.h"
#include "loader/query/filter.h"
#include "loader/query/glob.h"

/* How much of the top of the stack it uses, with that of the fetches. FILTER may be NULL. */
u32 filter__stack_size(const struct filter *filter, const struct probe_event *event);

/* Falls through if FILTER holds. Uses R8 and R9. */
void emit_filter(const struct wrapping *wrapping, struct insns *code, const struct filter *filter,
		 const struct glob_maps *globs, struct label *if_false);
/*
 * The same before the prologue has ended. A test that needs the start of a span goes whichever way
 * lets it hold, and nothing is counted. IF_UNREAD may be NULL; a test of such a value is then
 * false.
 */
void emit_filter_guess(const struct wrapping *wrapping, struct insns *code,
		       const struct filter *filter, const struct glob_maps *globs,
		       struct label *if_false, struct label *if_unread);

#endif
