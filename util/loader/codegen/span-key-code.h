/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_SPAN_KEY_CODE_H
#define PERF_BPF_LOADER_CODEGEN_SPAN_KEY_CODE_H

/* The code that builds a span's key on the stack. */

#include "loader/codegen/wrapping.h"

/* How much of the top of the stack that uses, with that of the fetches. */
u32 wrapping__key_stack(const struct wrapping *wrapping);
/*
 * Returns the key's offset in the stack. Only that of a keyed span can be UNREAD. Uses
 * FETCH_RESULT.
 */
int emit_span_key(const struct wrapping *wrapping, struct insns *code, enum span_kind kind,
		  struct label *unread);

#endif
