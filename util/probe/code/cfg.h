/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_CODE_CFG_H
#define PERF_BPF_PROBE_CODE_CFG_H

/* The instructions of one function, and which can follow which. */

#include "arch/insn.h"
#include "dwarf/debuginfo.h"

#define FLOW_NOWHERE UINT32_MAX

struct flow_insn {
	u64 addr;
	u32 next, target; /* numbers of instructions, or FLOW_NOWHERE */
	enum insn_flow kind;
	bool is_nop;
	bool is_indirect;                  /* a jump that may go to any of `orphans` */
	bool target_is_back, next_is_back; /* these edges close a loop */
	u32 nr_ways_in;
};

static inline bool flow_insn__is_tail_call(const struct flow_insn *insn)
{
	return insn->kind == INSN_JUMP && !insn->is_indirect && insn->target == FLOW_NOWHERE;
}

struct flow {
	ARRAY(struct flow_insn) insns; /* by address; empty if the code cannot be read */
	ARRAY(u32) orphans;            /* no instruction is seen to lead to these */
	u32 entry;
};

void flow__init(struct flow *flow, struct debuginfo *info, const struct addr_ranges *ranges,
		u64 entry);
void flow__release(struct flow *flow);
u32 flow__find(const struct flow *flow, u64 addr);
/* Whether it is a trap or a call that may never go on to its `next`. */
bool flow__may_stop_at(const struct flow *flow, u32 at);
/*
 * Whether it is a nop that aligns what follows. Other nops are in the source, as those of USDT
 * markers are.
 */
bool flow__is_padding(const struct flow *flow, u32 at);

/* One flag for each instruction, all false; the caller frees it. */
bool *flow__new_set(const struct flow *flow);
/* The same, but true for those in RANGES. */
bool *flow__insns_in(const struct flow *flow, const struct addr_ranges *ranges);
/*
 * Sets in REACHED what can run after FROM, or from the start of the function if that is
 * FLOW_NOWHERE. What is in STOPS is reached, but not passed. Returns whether the function can end
 * before any stop.
 */
bool flow__walk(const struct flow *flow, u32 from, const bool *stops, bool follow_loops,
		bool *reached);

/* Whether START can run again by way of MEMBERS alone. */
bool flow__repeats_within(const struct flow *flow, const bool *members, u32 start);

/* A quick look at the bytes: false only if no direct jump in RANGES goes to ADDR. */
bool cfg__may_jump_to(struct debuginfo *info, const struct addr_ranges *ranges, u64 addr);

#endif
