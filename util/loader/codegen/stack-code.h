/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_STACK_CODE_H
#define PERF_BPF_LOADER_CODEGEN_STACK_CODE_H

/*
 * Calls the unwinder, which gives the ID of the hit's stack: see bpf_skel/stack-id.h.
 *
 * The unwinder is a program of its own, so that it is verified once and has a stack of its own. The
 * only way into it is a tail call. That replaces just the function that makes it, so we make it in
 * a subprogram, and the unwinder then returns to that subprogram's caller.
 *
 * The verifier allows this only while the callers' frames have less than 256 bytes. A program with
 * a larger frame is therefore paused. It becomes a subprogram of a small main function, which calls
 * it twice: up to the place where it needs the ID, and, after the unwinder, from there on. In
 * between, the main function's frame carries the slots of loader/codegen/frame.h.
 *
 * A user's own code cannot be paused. If its frame is too large, the prologue is paused instead,
 * and each of the program's calls gives the ID that was taken there.
 */

#include "loader/asm/splice.h"
#include "loader/codegen/frame.h"

/* The stack that a pause takes, if it carries only the slots. */
#define STACK_CODE_PAUSE_SIZE code__frame_size(8 * (FRAME_SPAN + 1))

/* Leaves the ID in FRAME_STACK_ID. Only FRAME_CTX, the slots and the struct of arguments outlast
 * this. */
void emit_stack_id(const struct wrapping *wrapping, struct insns *code);
/* For the prologue, once the hit is admitted. If it emits anything it returns true, as above. */
bool emit_early_stack_id(const struct wrapping *wrapping, struct insns *code);

/*
 * Completes CODE, a whole program, if it calls the unwinder. Its functions then have their types in
 * a copy of BTF, which may be NULL. The caller loads CODE with *BTF_FD if that is set, and closes
 * it.
 */
struct error *wrapping__link_unwinder(const struct wrapping *wrapping, struct code *code,
				      const struct btf *btf, int *btf_fd);

#endif
