/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_GO_FUNCTIONS_H
#define PERF_BPF_SYMBOL_GO_FUNCTIONS_H

/* The function table that Go's runtime needs, and that stripping therefore leaves. Go 1.18 on. */

#include "symbol/elf-file.h"

/* Whether Go's toolchain built the file. */
bool go_functions__present(const struct elf_file *file);
void go_functions__for_each(const struct elf_file *file,
			    void (*fn)(const char *name, u64 addr, u64 size, void *arg), void *arg);

#endif
