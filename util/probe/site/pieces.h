/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_PIECES_H
#define PERF_BPF_PROBE_SITE_PIECES_H

/*
 * The code of a user file in pieces, each a function or the cold part of one, with the ways out of
 * each. A piece is decoded when it is first asked for. No DWARF is needed, nor any symbol.
 */

#include <elfutils/libdw.h>
#include <uthash.h>

#include "arch/lead-out.h"
#include "probe/binary/binary.h"
#include "probe/binary/ifunc.h"

/* A call, or a jump that may leave its piece. */
struct transfer {
	u64 addr;
	u64 target;       /* in this file, perhaps by way of the PLT; or 0 */
	const char *name; /* of the function that it goes to; or NULL */
	bool is_call, is_conditional;
	bool is_by_slot;  /* it goes through the PLT or the GOT */
	bool is_in_frame; /* it is a jump, and the return address is not on top of the stack */
};

/* A constant among the code, which an instruction loads. */
struct code_literal {
	u64 addr;
	u32 size;
};

struct piece_return {
	u64 addr;
	struct lead_out lead_out; /* if the return instruction itself cannot be probed */
};

struct piece {
	u64 start, size;
	bool is_decoded;
	bool is_guessed; /* only the flow of control shows where it ends */
	bool is_cold;    /* one function alone jumps to it */
	bool calls, loads_sp;
	bool calls_frameless;   /* see arch__is_frameless_call() */
	bool has_table;         /* it has a computed jump that stays in the function */
	bool has_hidden_return; /* it has a return that no probe can catch */
	ARRAY(struct piece_return) returns;
	ARRAY(struct transfer) transfers;
	ARRAY(struct code_literal) literals;
	UT_hash_handle hh;
};

struct got_slot;

/* Starts zeroed, but for the binary. */
struct pieces {
	struct binary *binary;

	/* Private. */
	struct piece *by_start;
	struct got_slot *slots;
};

/* The piece that holds ADDR; NULL if its code cannot be decoded. */
const struct piece *pieces__at(struct pieces *pieces, u64 addr);
/* Whether mapping symbols, or the loads of the function that holds ADDR, show that it is data. */
bool pieces__is_data(struct pieces *pieces, u64 addr);
/* Whether a table may lead to ADDR, with no instruction before it since the jump. */
bool pieces__is_switch_case(struct pieces *pieces, u64 addr);
/* Whether a frame is set up at ADDR. False too if there is no call frame information for it. */
bool pieces__has_frame_at(struct pieces *pieces, u64 addr);
void pieces__release(struct pieces *pieces);

bool binary__is_in_plt(const struct binary *binary, u64 addr);

#endif
