/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_REPLAY_H
#define PERF_BPF_UNWIND_REPLAY_H

/*
 * User space's side of bpf_skel/unwind-walk.h: finishes a walk on a copy of the stack. It needs no
 * kernel, so tests replay saved stacks through it.
 */

#include "machine/machine.h"
#include "unwind/table-maps.h"

/* A stack in one piece, laid out as the programs send it. */
struct whole_stack {
	struct stack_record record;
	__u64 frames[STACK_MAX_FRAMES];
};

/*
 * MACHINE must know all mappings that are older than COPY. With WANT_ADDRESSES the new frames are
 * addresses, and never offsets in files.
 */
void stack_copy__replay(const struct stack_copy *copy, struct machine *machine,
			struct table_maps *maps, bool want_addresses, struct whole_stack *stack);

#endif
