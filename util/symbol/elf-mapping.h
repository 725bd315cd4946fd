/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_ELF_MAPPING_H
#define PERF_BPF_SYMBOL_ELF_MAPPING_H

/* libelf's view of a file that others can probe or truncate while we read it. */

#include <libelf.h>

#include "symbol/sigbus.h"

/* Returns NULL as elf_begin() does. NAME is for warnings. *GUARD is set in either case. */
Elf *elf_mapping__begin(int fd, const char *name, struct sigbus_guard **guard);
/* Accepts NULL for either. */
void elf_mapping__end(Elf *elf, struct sigbus_guard *guard);

#endif
