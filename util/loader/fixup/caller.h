/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_FIXUP_CALLER_H
#define PERF_BPF_LOADER_FIXUP_CALLER_H

/*
 * At a user function's entry the frame pointer is still the caller's, so a chain of frame pointers
 * goes from the function to its caller's caller. The missing address is on top of the stack,
 * or in the link register if the architecture has one. There, the kernel's functions lack it too.
 */

#include "event/sample.h"
#include "probe/model/probe-event.h"

/* Whether the kernel's chains from SITE lack it. In a recursion, no chain could show that. */
bool caller__is_missing(const struct probe_event *probe, const struct probe_site *site);
/* Makes the samples of ATTR carry the return address. */
void caller__request(struct perf_event_attr *attr);
/*
 * For an event at returns, whose chains are complete or are mended here. perf would add a frame
 * from the link register where it takes that for the caller, and it misreads the CFI of signed
 * returns.
 */
void caller__withhold_link(struct perf_event_attr *attr);
/* Inserts the caller. CHAIN has room for that, and becomes the sample's chain if it is not yet. */
void caller__add(struct sample *sample, const struct perf_event_attr *attr, u64 *chain);

#endif
