/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_ARG_CODE_H
#define PERF_BPF_LOADER_CODEGEN_ARG_CODE_H

#include "loader/codegen/wrapping.h"

/* The end of a probe's prologue: fetches the arguments, and sets R2 and up for the program. */
void emit_arguments(const struct wrapping *wrapping, struct insns *code);

#endif
