/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_SPAN_CODE_H
#define PERF_BPF_LOADER_CODEGEN_SPAN_CODE_H

/*
 * The code that writes and finds what loader/shared/span-store.h describes. All of it needs the
 * context in FRAME_CTX, and uses R8.
 */

#include "loader/codegen/wrapping.h"

/* Opens the span. Falls through with the record in R9, or jumps to DROPPED. */
void emit_span_start(const struct wrapping *wrapping, struct insns *code, enum span_kind kind,
		     struct label *dropped);
/*
 * Takes the open span for this end, so that no other can have it. Falls through with the record in
 * its slot of the frame, or jumps to one of the labels.
 */
void emit_span_claim(const struct wrapping *wrapping, struct insns *code, enum span_kind kind,
		     struct label *unread, struct label *unmatched);
/* Closes the span in that slot, if there is one. It needs no context. */
void emit_span_release(const struct wrapping *wrapping, struct insns *code, enum span_kind kind);
/* For a paired site, before all else: ends the program unless the call's entry was seen. */
void emit_call_test(const struct wrapping *wrapping, struct insns *code);

#endif
