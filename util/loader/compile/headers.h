/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_COMPILE_HEADERS_H
#define PERF_BPF_LOADER_COMPILE_HEADERS_H

/* Where a BPF program's headers come from, as options for clang. */

#include "loader/compile/llvm-config.h"

/* The directory of our own headers, which is found from the place of the running binary. */
struct error *compile_headers__own_dir(char **dir);
/* Our headers for programs, with the prelude. */
void compile_headers__add_own(const char *own_dir, struct strlist *options);
/* The kernel's exported headers, behind ours that give them the kernel's own spellings. */
void compile_headers__add_exported(const char *own_dir, struct strlist *options);
/*
 * Uses a kernel build tree in place of those. If there is none, it adds nothing, and fails only if
 * one was asked for.
 */
struct error *compile_headers__add_kbuild(const struct llvm_config *config, const char *own_dir,
					  struct strlist *options);

#endif
