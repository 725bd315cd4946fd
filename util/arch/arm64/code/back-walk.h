/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARM64_CODE_BACK_WALK_H
#define PERF_BPF_ARCH_ARM64_CODE_BACK_WALK_H

#include "arch/insn.h"

/* The address that REG holds at offset AT of a function, along one path that leads there; or 0. */
u64 code_span__address_in(struct code_span code, size_t at, int reg);

#endif
