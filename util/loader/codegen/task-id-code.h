/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_TASK_ID_CODE_H
#define PERF_BPF_LOADER_CODEGEN_TASK_ID_CODE_H

/* The current task's numbers as the user sees them: those of our PID namespace. */

#include "base/error.h"
#include "loader/codegen/fetch-code.h"

/* Fails if the code could not be made. */
struct error *task_id_code__check(void);
/*
 * Leaves the number in FETCH_RESULT; 0 for a task outside the namespace, as perf has it. Uses R9
 * and the top word of the stack.
 */
void emit_task_id(struct insns *code, bool is_process);

#endif
