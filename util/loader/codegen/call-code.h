/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_CALL_CODE_H
#define PERF_BPF_LOADER_CODEGEN_CALL_CODE_H

/* The code that writes and finds what loader/shared/call.h describes. */

#include "loader/codegen/wrapping.h"

/* The entry's program, after its admission. */
void emit_call_entry(const struct wrapping *wrapping, struct insns *code);
/* For a paired site, before all else: ends the program unless the call's entry was seen. */
void emit_call_test(const struct wrapping *wrapping, struct insns *code);
/* For the return's prologue: leaves a pointer to the call, or NULL, in FRAME_CALL. */
void emit_call_lookup(const struct wrapping *wrapping, struct insns *code);
/* For its epilogue. */
void emit_call_end(const struct wrapping *wrapping, struct insns *code);

#endif
