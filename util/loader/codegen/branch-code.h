/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_BRANCH_CODE_H
#define PERF_BPF_LOADER_CODEGEN_BRANCH_CODE_H

/* The code for lbr=yes: see loader/fixup/branches.h. */

#include "loader/codegen/wrapping.h"

/* Of the map of snapshots. */
size_t branch_code__map_size(u32 nr_cpus);

/* Comes first in the prologue. It takes no branch but the call that tells it its CPU. */
void emit_branch_snapshot(const struct wrapping *wrapping, struct insns *code);
/* Fills the members `branches` and `nr_branches`. */
void emit_branch_members(const struct wrapping *wrapping, struct insns *code);
void emit_branch_output(const struct wrapping *wrapping, struct insns *code);

#endif
