/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_CODE_CALL_INDEX_H
#define PERF_BPF_PROBE_CODE_CALL_INDEX_H

/* Which functions of a file call, or jump to, another. The first question decodes them all. */

#include "dwarf/debuginfo.h"

DEFINE_ARRAY(range_numbers, u32);

/* Appends the numbers of those of the index's `ranges` that have a direct call or jump to TARGET.
 */
void debuginfo__find_callers(struct debuginfo *info, u64 target, struct range_numbers *callers);

#endif
