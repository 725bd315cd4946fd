/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_STATE_H
#define PERF_BPF_LOADER_SHARED_STATE_H

/*
 * Memory that the prologues share with us: the one value of an array map. It starts with the gate,
 * and then has a block for each CPU.
 */

#include "base/error.h"
#include "loader/asm/insn.h"
#include "loader/shared/gate.h"

#define STATE_GATE_OFFSET 0
#define STATE_BLOCKS_OFFSET 64

struct counters {
	u64 own_gate;    /* 0, or one more than the gate that this hook has in place of the run's */
	u64 dropped_for; /* no count: the thread whose hit the prefault program has just dropped */
	u64 runs;        /* of the prologue, for any task, whatever the gate; see count_runs */
	u64 fired;       /* of the tracepoint itself, if a raw tracepoint counts that */
	u64 hits;        /* of the target */
	u64 offered;     /* with a period: passed by the program; `passed` then has those that are
			    sampled */
	u64 passed;      /* by the program; not counted if a table has them instead */
	u64 filtered;    /* by the program */
	u64 failed_reads;
	u64 unmatched;      /* returns whose entry was not seen */
	u64 entryless;      /* returns of those functions of an event that have no entry probe */
	u64 unread_strings; /* by a filter */
	u64 no_room;        /* in the table that counts hits */

	/* At the sides of a keyed span, these are among the hits. */
	u64 unread_keys;
	u64 reused_keys, unstored; /* starts; the latter found the map full */
	u64 startless, unchosen;   /* at an end; the latter are no ends, by the filter */
};

struct state_block {
	u64 outside; /* -C leaves this CPU out */
	u64 zero;
	struct counters counters[];
};

struct state {
	int fd;
	char *memory; /* NULL until it is created */
	size_t size;
	u32 nr_cpus, block_size;
};

struct error *state__create(struct state *state, u32 nr_counters);
void state__release(struct state *state);
struct counters state__sum(const struct state *state, u32 index);
void state__set_own_gate(struct state *state, u32 index, enum gate gate);

static inline volatile u32 *state__gate(const struct state *state)
{
	return (volatile u32 *)(state->memory + STATE_GATE_OFFSET);
}

static inline struct state_block *state__block(const struct state *state, u32 cpu)
{
	return (struct state_block *)(state->memory + STATE_BLOCKS_OFFSET +
				      (size_t)cpu * state->block_size);
}

/* Creates an array map with one value of SIZE bytes, which can be mapped. */
struct error *state__create_map(const char *name, size_t size, int *fd);

/* Adds one to the counter at OFFSET in struct counters, without asking for the CPU. */
void emit_rare_count(struct insns *code, const struct state *state, u32 index, size_t offset);

#endif
