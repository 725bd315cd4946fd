/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_LIST_CODE_H
#define PERF_BPF_LOADER_CODEGEN_LIST_CODE_H

/* The text of a STRING_LIST. */

#include "loader/codegen/workspace.h"

/* The verifier goes through a loop once for each. */
#define LIST_MAX_WORDS 128

/*
 * Follows emit_take_workspace(). Leaves what the fetch of a STRING_COUNTED would. The list is cut
 * at a word that cannot be read, and fails if that is the first.
 */
void emit_list(struct insns *code, bool user_memory, struct label *failed);

#endif
