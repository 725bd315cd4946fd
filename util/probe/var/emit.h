/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_EMIT_H
#define PERF_BPF_PROBE_VAR_EMIT_H

/*
 * Writes a fetch, folding constants as it goes. After the first failure nothing more is written, so
 * a caller can run to its end and look once.
 */

#include "arch/prologue.h"
#include "arch/writes.h"
#include "probe/fetch/fetch.h"

#define EMIT_IN_VECTOR_REG "is in a vector or floating-point register, which a probe cannot read"

struct emitter {
	struct fetch *fetch;
	bool user_memory;          /* where reads go */
	struct insn_writes unsure; /* what may not hold the value that DWARF expects */
	int depth;
	s64 addend; /* is still to be added to the top */
	/* If set, the top is not written yet: it is the stack pointer at the function's entry. */
	const struct prologue *top_is_frame;
};

static inline bool emit__failed(const struct emitter *out)
{
	return out->fetch->missing_reason;
}

/* REASON is said of the value, as in "is optimized out". */
void emit__fail(struct emitter *out, const char *reason);

/* Any operation but a read. */
void emit__op(struct emitter *out, enum fetch_code code, s64 value);
void emit__with(struct emitter *out, enum fetch_code code, s64 value);
void emit__add(struct emitter *out, s64 value);
void emit__reg(struct emitter *out, u64 reg);
void emit__read(struct emitter *out, u32 size);
/* Returns a mark for the top word, by which a copy can be pushed for as long as it stays. */
int emit__mark(struct emitter *out);
void emit__pick_marked(struct emitter *out, int mark);
/* Replaces the top by WIDTH of its bits, from bit FIRST up. */
void emit__extract(struct emitter *out, u32 first, u32 width, bool is_signed);

/*
 * At a function's entry, pushes an address in the frame that PROLOGUE is about to make. Reading
 * there gives what the prologue will store.
 */
void emit__future_frame(struct emitter *out, const struct prologue *prologue, s64 offset);
/* Pushes the SIZE bytes that come from ORIGINS. */
void emit__origins(struct emitter *out, const struct byte_origin *origins, u32 size);
void emit__finish(struct emitter *out);

#endif
