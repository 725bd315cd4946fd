/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_FRAME_H
#define PERF_BPF_LOADER_FRAME_H

/* The registers and stack slots that the prologue and the epilogue agree on. */

#include "loader/prologue.h"

#define FRAME_CTX FETCH_CTX
#define FRAME_COUNTERS R7

enum frame_slot {
	FRAME_SAVED_CTX,
	FRAME_IS_TARGET,
	FRAME_FAILED, /* a bit for each of the first arguments, and one for all the others */
	FRAME_FIRST_ARG,
	FRAME_SAMPLE_SIZE = FRAME_FIRST_ARG + PROLOGUE_MAX_ARGS,
	FRAME_NR_SLOTS,
};

/* Whether the slots must last while the program runs. */
static inline bool frame__lasts(const struct wrapping *wrapping)
{
	return wrapping->output_fd >= 0 || wrapping->scope_all;
}

static inline int frame__offset(const struct wrapping *wrapping, unsigned int slot)
{
	u32 above = frame__lasts(wrapping) ? wrapping->program_stack : 0;

	return -(int)(max(above, (u32)FETCH_STACK_SIZE) + 8 * (slot + 1));
}

#define COUNTER(name) ((int)offsetof(struct counters, name))

#endif
