/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_TASK_CODE_H
#define PERF_BPF_LOADER_CODEGEN_TASK_CODE_H

/* What the kernel knows of the current task. Its numbers are those of our PID namespace. */

#include "base/error.h"
#include "loader/codegen/fetch-env.h"

/* Fails if the code could not be made. */
struct error *task_value__check(enum task_value value);
/*
 * Leaves the value in FETCH_RESULT. A task outside the namespace has the number 0, as in perf. Uses
 * the top word of the stack, and the one at SPARE.
 */
void emit_task_value(struct insns *code, const struct fetch_env *env, enum task_value value,
		     int spare);
/*
 * For FETCH_HIDDEN_RETURN. The trampoline is in the word at TRAMPOLINE of the stack, and the stack
 * pointer in FETCH_RESULT, where the result goes. Uses the top word, and the two below TRAMPOLINE.
 */
void emit_hidden_return(struct insns *code, bool is_user, int trampoline, struct label *failed);
/* Jumps if a fetch of tracefs fails on the tag of the address in FETCH_RESULT. Uses the top word.
 */
void emit_jump_if_tag_refused(struct insns *code, bool is_uprobe, struct label *refused);
/* Leaves in FETCH_RESULT when the thread or its process was created; 0 without the kernel's BTF. */
void emit_task_birth(struct insns *code, bool of_process);

#endif
