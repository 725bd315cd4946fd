/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_WRAPPER_H
#define PERF_BPF_LOADER_CODEGEN_WRAPPER_H

/*
 * The code that is spliced around a program's main function.
 *
 * A kprobe program is given only pt_regs, but the user wrote f(ctx, err, fd, count). And the kernel
 * runs it for every task, although the user asked about one. So the prologue:
 *
 * 1. returns at once unless the gate is open and the hit is the target's;
 * 2. counts the hit;
 * 3. at a return or the end of a span, finds what was saved at the start;
 * 4. finds out which site was hit, performs that site's fetches, and leaves the error flag in R2
 *    and the arguments in R3 to R5, or a pointer to a struct of them in R2.
 *
 * Each exit of the main function becomes a jump to the epilogue. That counts the verdict, and does
 * with a kept hit what the plan says: see loader/plan/plan.h. What it needs from the prologue is
 * kept on the stack, below the program's own part: see loader/codegen/frame.h.
 */

#include "loader/codegen/wrapping.h"

/* Whether the stack has room, below the program's own, for what the epilogue must remember. */
bool wrapping__fits(const struct wrapping *wrapping);
/*
 * Before there is a plan: whether a program of that TYPE leaves room for the building of samples.
 * PROBE may be NULL. If the answer is close, this asks the verifier.
 */
enum stack_room body_stack__room_for_samples(const struct body_stack *use,
					     const struct by_name *by_name,
					     const struct probe_event *probe,
					     enum bpf_prog_type type);
/* Tells the fetches where the slots are. A query's own code needs that before it is written. */
void wrapping__place(struct wrapping *wrapping);
void wrapping__emit(const struct wrapping *wrapping, struct insns *prologue,
		    struct insns *epilogue);
/*
 * See loader/codegen/prefault-code.h. The program leaves other tasks alone, and with IS_GATED the
 * target too while the gate is closed.
 */
void wrapping__emit_prefault(const struct wrapping *wrapping, bool is_gated, struct insns *code);

/* Emits the program for a function's entry, which saves what its return probe needs. */
void wrapping__emit_entry(const struct wrapping *wrapping, struct insns *code);
/* Emits a program for a raw tracepoint, which only counts `fired`. */
void wrapping__emit_fire_counter(const struct wrapping *wrapping, struct insns *code);

#endif
