/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_FIXUP_CALLER_H
#define PERF_BPF_LOADER_FIXUP_CALLER_H

/*
 * At a user function's entry the frame pointer is still the caller's, so a chain of frame pointers
 * goes from the function to its caller's caller. The missing address is on top of the stack.
 */

#include "event/sample.h"
#include "probe/model/probe-event.h"

/* Whether the kernel's chains from SITE lack it. In a recursion, no chain could show that. */
bool caller__is_missing(const struct probe_event *probe, const struct probe_site *site);
/* Puts it in, from the sample's copy of the stack. CHAIN has room for one more entry. */
void caller__add(struct sample *sample, u64 *chain, u32 max_frames);

#endif
