/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_SAMPLE_CODE_H
#define PERF_BPF_LOADER_CODEGEN_SAMPLE_CODE_H

#include "loader/codegen/wrapping.h"

/*
 * The end of an epilogue: builds the raw data that loader/shared/format.h describes, and sends it
 * to the output map. The first arguments are the very values that the program saw. For a
 * tracepoint, the data is a copy of its record.
 */
void emit_sample(const struct wrapping *wrapping, struct insns *code);

#define SAMPLE_SLOT R9

/* Points SAMPLE_SLOT at the data of one of this CPU's slots that is free. */
void emit_take_slot(const struct wrapping *wrapping, struct insns *code, struct label *none);
void emit_free_slot(struct insns *code);

#endif
