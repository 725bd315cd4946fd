/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_VDSO_H
#define PERF_BPF_SYMBOL_VDSO_H

#include "symbol/elf-file.h"

#define VDSO_NAME "[vdso]"

/* Opens a copy of our own vDSO, which is also that of every other 64-bit process. */
struct error *vdso__open(struct elf_file **file);

#endif
