/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_PREFAULT_CODE_H
#define PERF_BPF_LOADER_CODEGEN_PREFAULT_CODE_H

/*
 * The prefault program runs on a uprobe just before the real one. An ordinary program cannot read a
 * page that the target has not touched yet. This one is sleepable, and touches the user memory that
 * the arguments are in.
 */

#include "loader/codegen/wrapping.h"

bool wrapping__needs_prefault(const struct wrapping *wrapping);
/* All of that program after its admission. WRAPPING is sleepable. */
void emit_prefault(const struct wrapping *wrapping, struct insns *code, struct label *done);

#endif
