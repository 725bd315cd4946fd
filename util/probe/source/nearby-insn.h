/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_NEARBY_INSN_H
#define PERF_BPF_PROBE_SOURCE_NEARBY_INSN_H

/* Moves a spot off an instruction that will not do, to those beside it that run as often. */

#include "probe/code/body.h"

/* Appends SPOT, or what stands for it if the kernel cannot probe its instruction. */
void body__add_spot(struct body *body, const struct spot *spot, struct spots *spots);
/* False if the kernel may patch a jump to INSN, so that not every way to it is known. */
bool body__can_move_before(struct body *body, u32 insn);
/* Appends SPOT, moved back to INSN, which leads to it. False if that cannot be probed. */
bool body__add_spot_before(struct body *body, const struct spot *spot, u32 insn,
			   struct spots *spots);

#endif
