/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_HIT_CODE_H
#define PERF_BPF_LOADER_CODEGEN_HIT_CODE_H

/*
 * An argument at whichever site was hit, for the code of a query. That runs between the prologue
 * and the end of the epilogue, with the context in FETCH_CTX.
 */

#include "loader/codegen/wrapping.h"

/* Runs what FN emits for the variant of the site that was hit. It uses R0 to R5. */
void emit_for_site(const struct wrapping *wrapping, struct insns *code, bundle_variant_fn *fn,
		   const void *arg);

/* As emit_fetch(), for argument ARG. */
void emit_hit_fetch(const struct wrapping *wrapping, struct insns *code, size_t arg,
		    struct label *failed);
/* The same after the prologue, which may have fetched it already. */
void emit_hit_value(const struct wrapping *wrapping, struct insns *code, size_t arg,
		    struct label *failed);
/* As emit_copy_value(), to ROOM bytes at BASE + OFFSET. Leaves their number in R0. */
void emit_hit_copy(const struct wrapping *wrapping, struct insns *code, size_t arg,
		   enum insn_reg base, int offset, u32 room, struct label *failed);
/* For the prefault program: brings in the user memory that the argument is in. */
void emit_hit_touch(const struct wrapping *wrapping, struct insns *code, size_t arg);
/* Counts the hit as a failed read, unless it is one already. */
void emit_failed_read(const struct wrapping *wrapping, struct insns *code);

/* Whether the argument reads user memory at some site. */
bool probe_event__reads_user(const struct probe_event *probe, size_t arg);
/*
 * Whether it needs what the start of a span has kept or the program has computed, which the
 * prefault program cannot see.
 */
bool probe_event__needs_start(const struct probe_event *probe, size_t arg);

#endif
