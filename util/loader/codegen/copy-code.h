/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_COPY_CODE_H
#define PERF_BPF_LOADER_CODEGEN_COPY_CODE_H

/* The copying of a string, or any other bytes, once its fetch has run. */

#include "loader/codegen/fetch-code.h"

/*
 * Copies ARG, whose FETCH has just left its results, to the ROOM bytes at R1. Leaves a negative
 * error in R0, or else the size of the copy with its last byte: see value_type__is_counted(). With
 * AS_C_STRING that byte is a NUL in any case. Uses FETCH_RESULT, and the stack of the fetches.
 */
void emit_copy_value(struct insns *code, const struct fetch_env *env, const struct probe_arg *arg,
		     const struct fetch *fetch, u32 room, bool as_c_string);
/*
 * For a counted value: the same, but it copies only the bytes, as many as fit, and leaves their
 * number in R0.
 */
void emit_copy_bytes(struct insns *code, const struct probe_arg *arg, const struct fetch *fetch,
		     u32 room);
/*
 * Follows the fetch of a value that is assembled, and leaves what that of a STRING_COUNTED in the
 * kernel would. The word at HOLDER of the stack is 0 before, and is not among the top three.
 * Whether this fails or not, emit_free_workspace() must follow.
 */
void emit_assemble(struct insns *code, const struct fetch_env *env, struct value_type type,
		   int holder, struct label *failed);
/* For a sleepable program: brings in the pages that such a copy would read. */
void emit_touch_value(struct insns *code, const struct probe_arg *arg, const struct fetch *fetch);

/* How much of the stack that uses. */
#define TOUCH_STACK_SIZE 256

#endif
