/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_PATH_CODE_H
#define PERF_BPF_LOADER_CODEGEN_PATH_CODE_H

/* The text of a STRING_PATH or a STRING_CGROUP. */

#include "loader/codegen/workspace.h"

/* Fails if EXTENT is one of those, and the kernel's structs are not as the code expects. */
struct error *path_code__check(enum string_extent extent);
/* Follows emit_take_workspace(). Leaves what the fetch of a STRING_COUNTED would. */
void emit_path(struct insns *code, enum string_extent extent, struct label *failed);

#endif
