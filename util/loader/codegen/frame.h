/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_FRAME_H
#define PERF_BPF_LOADER_CODEGEN_FRAME_H

/* The registers and stack slots that the prologue and the epilogue agree on. */

#include "loader/codegen/wrapping.h"

#define FRAME_CTX FETCH_CTX
#define FRAME_COUNTERS R7
#define FRAME_BLOCK R9

#define FRAME_FIRST_ARGS_MASK ((1 << PROLOGUE_MAX_ARGS) - 1)
/* The bit of FRAME_FAILED by which a query notes that it has counted the hit as a failed read. */
#define FRAME_FAILED_LATE 63

enum frame_slot {
	FRAME_SAVED_CTX,
	FRAME_IS_TARGET,
	FRAME_CALL,
	FRAME_FAILED, /* a bit for each argument that the prologue could not read */
	FRAME_FIRST_ARG,
	FRAME_SAMPLE_SIZE = FRAME_FIRST_ARG + PROLOGUE_MAX_ARGS,
	FRAME_STACK_ID = FRAME_SAMPLE_SIZE, /* it is no longer needed when a sample is built */
	FRAME_NR_SLOTS,
	FRAME_SPAN = FRAME_NR_SLOTS, /* only the end of a keyed span has this one more */
};

static inline bool wrapping__saves_ctx(const struct wrapping *wrapping)
{
	return wrapping->plan.owns_record || hook_plan__calls_unwinder(&wrapping->plan) ||
	       (wrapping->plan.joins & (JOIN_BRANCHES | JOIN_STACK_ID)) ||
	       wrapping__joins_call(wrapping) || wrapping->query.emit_row;
}

/* Whether the slots must last while the program runs. */
static inline bool wrapping__slots_last(const struct wrapping *wrapping)
{
	return wrapping__saves_ctx(wrapping) || wrapping->target.runs_for_others ||
	       wrapping->by_name->size;
}

static inline u32 wrapping__scratch(const struct wrapping *wrapping)
{
	return max(wrapping->scratch, (u32)FETCH_STACK_SIZE);
}

static inline int wrapping__slot(const struct wrapping *wrapping, unsigned int slot)
{
	u32 above = wrapping__slots_last(wrapping) ? wrapping->stack.program : 0;
	u32 scratch = wrapping__scratch(wrapping) - wrapping->unused_scratch;

	return -(int)(max(above, scratch) + 8 * (slot + 1));
}

static inline int wrapping__span_slot(const struct wrapping *wrapping, enum span_kind kind)
{
	return wrapping__slot(wrapping, kind == SPAN_CALL ? FRAME_CALL : FRAME_SPAN);
}

/* The struct of arguments by name is below the slots. */
static inline int wrapping__struct_offset(const struct wrapping *wrapping)
{
	enum frame_slot last = wrapping->plan.joins & JOIN_SPAN ? FRAME_SPAN : FRAME_SAMPLE_SIZE;
	u32 size = min(wrapping->by_name->size, (u32)INT16_MAX);

	return wrapping__slot(wrapping, last) - (int)round_up(size, 8U);
}

/*
 * Whether the prologue counts the reads that fail. A filter counts its own as it comes to them, so
 * that "p && p->n" has none.
 */
static inline bool wrapping__counts_early_failures(const struct wrapping *wrapping)
{
	return !wrapping->query.is_body || wrapping->plan.emit == EMIT_KERNEL_SAMPLE;
}

/* Jumps if the hit has been counted as a failed read. Uses R1. */
static inline void emit_jump_if_counted(const struct wrapping *wrapping, struct insns *code,
					struct label *counted)
{
	emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_FAILED));
	if (!wrapping__counts_early_failures(wrapping))
		emit_alu_imm(code, BPF_RSH, R1, FRAME_FAILED_LATE);
	emit_jump_if(code, BPF_JNE, R1, 0, counted);
}

#define COUNTER(name) ((int)offsetof(struct counters, name))

/* Adds one to a counter, unless the hit is not the target's. Uses R1. */
static inline void emit_count_for_target(const struct wrapping *wrapping, struct insns *code,
					 int counter)
{
	if (wrapping->target.runs_for_others)
		emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_IS_TARGET));
	else
		emit_const(code, R1, 1);
	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, FRAME_COUNTERS, R1, (s16)counter, BPF_ADD);
}

#endif
