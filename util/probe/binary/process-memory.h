/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_PROCESS_MEMORY_H
#define PERF_BPF_PROBE_BINARY_PROCESS_MEMORY_H

/* What the kernel and the dynamic linker have noted in a running process's memory. */

#include "symbol/elf-file.h"

DEFINE_ARRAY(runtime_addrs, u64);

/* The path that it was started by, which may be a symbolic link; or NULL. The caller frees it. */
char *process_memory__exec_path(pid_t pid);
/*
 * Appends an address within each file that the linker has loaded, in the order in which it looks up
 * a symbol. Appends nothing if that cannot be read. PROGRAM is the one that the process runs.
 */
void process_memory__list_loaded(pid_t pid, const struct elf_file *program,
				 struct runtime_addrs *addrs);

#endif
