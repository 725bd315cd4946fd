/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_HAZARDS_H
#define PERF_BPF_ARCH_HAZARDS_H

/*
 * Places where an ordinary instruction is not what it seems, or where the kernel accepts a uprobe
 * that harms the target. CODE holds what surrounds offset AT, on both sides.
 */

#include "arch/insn.h"

/* An assembler marks where data starts within code, and where it ends, with local symbols. */
enum mapping_symbol {
	MAPPING_NONE,
	MAPPING_CODE,
	MAPPING_DATA,
};

/* NAME is that of a local symbol without a type. */
enum mapping_symbol arch__mapping_symbol(const char *name);

/*
 * Whether AT lies between an exclusive load and its store. Any trap there makes the store fail, so
 * the loop around the two would never end.
 */
bool arch__is_in_exclusive(struct code_span code, size_t at);
/* Whether the branch at AT does nothing but go back to the load when such a store has failed. */
bool arch__retries_exclusive(struct code_span code, size_t at);

/* Why the kernel's return probe must not replace the return address at AT; or NULL. */
const char *arch__return_probe_obstacle(struct code_span code, size_t at);
/*
 * Whether the return address waits in another register during the call at AT. Caller and callee may
 * then start with the same stack pointer. If the kernel has a return probe on both, it takes the
 * caller's for stale and drops it, and the caller's return kills the program.
 */
bool arch__is_frameless_call(struct code_span code, size_t at);

/*
 * Whether CODE is a veneer that runs one instruction and jumps to BACK. To avoid a processor's
 * erratum, a linker moves the instruction before BACK there, and leaves a jump in its place.
 */
bool arch__is_erratum_veneer(struct code_span code, u64 back);

/*
 * Go's assembler makes some operations of several instructions. If the runtime preempts a goroutine
 * within one, it starts that operation again, so only the last instruction runs exactly once. This
 * is how many bytes lie before it, if CODE starts in such an operation; else 0.
 */
u32 arch__go_restart_size(struct code_span code);

#endif
