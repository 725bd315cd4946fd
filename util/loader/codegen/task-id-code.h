/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_TASK_ID_CODE_H
#define PERF_BPF_LOADER_CODEGEN_TASK_ID_CODE_H

/* The current task's numbers as the user sees them: those of our PID namespace. */

#include "base/error.h"
#include "loader/codegen/fetch-env.h"

/* Fails if the code could not be made. */
struct error *task_value__check(enum task_value value);
/*
 * Leaves the value in FETCH_RESULT. A task outside the namespace has the number 0, as in perf. Uses
 * the top word of the stack, and the one at SPARE.
 */
void emit_task_value(struct insns *code, enum task_value value, int spare);

#endif
