/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_NEARBY_INSN_H
#define PERF_BPF_PROBE_SOURCE_NEARBY_INSN_H

/* Moves a candidate off an instruction that cannot be probed, to neighbours that run as often. */

#include "probe/code/body.h"

/* Appends CANDIDATE, or what stands for it if the kernel cannot probe its instruction. */
void nearby_insn__add(struct body *body, const struct site_candidate *candidate,
		      struct site_candidates *candidates);
/* False if the kernel may patch a jump to INSN, so that not every way to it is known. */
bool nearby_insn__can_move_before(struct body *body, u32 insn);
/* Appends CANDIDATE, moved back to INSN, which leads to it. False if that cannot be probed. */
bool nearby_insn__add_before(struct body *body, const struct site_candidate *candidate, u32 insn,
			     struct site_candidates *candidates);

#endif
