/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_WRAPPER_H
#define PERF_BPF_LOADER_CODEGEN_WRAPPER_H

/*
 * The code around a program. The prologue decides whether the program runs at all, counts the hit
 * and fetches the arguments. The epilogue counts the verdict, and may make the sample. No I/O.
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
void wrapping__emit(const struct wrapping *wrapping, struct insns *prologue,
		    struct insns *epilogue);
/*
 * A whole program, to run before the other. It is sleepable, and touches the user memory that the
 * arguments are in: an ordinary program cannot read a page that the target has not used yet. It
 * leaves other tasks alone, and with IS_GATED the target too while the gate is shut.
 */
void wrapping__emit_prefault(const struct wrapping *wrapping, bool is_gated, struct insns *code);

/* A whole program, for the entry of a function whose return probe wants to know its call. */
void wrapping__emit_entry(const struct wrapping *wrapping, struct insns *code);
/* A whole program, for a raw tracepoint, that only counts `fired`. */
void wrapping__emit_fire_counter(const struct wrapping *wrapping, struct insns *code);

#endif
