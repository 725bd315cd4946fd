/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_INSN_H
#define PERF_BPF_ARCH_INSN_H

/* Decodes as much of a machine instruction as the placing of probes needs. */

#include "arch/regs.h"

/* SIZE readable bytes, which are at ADDR. */
struct code_span {
	const u8 *bytes;
	size_t size;
	u64 addr;
};

enum insn_flow {
	INSN_PLAIN,
	INSN_CALL,
	INSN_JUMP,
	INSN_BRANCH, /* conditional */
	INSN_RETURN,
	INSN_TRAP,
};

/* What an instruction does to the stack pointer, if it does not simply push or make room. */
enum insn_sp {
	SP_OTHER,
	SP_RAISED,     /* by a pop or a constant */
	SP_FROM_FRAME, /* it is set from the frame pointer */
	SP_LOADED,     /* from anywhere else */
};

struct insn {
	u32 size;
	enum insn_flow flow;
	enum insn_sp sp;
	u64 target;       /* of a direct call, jump or branch; else 0 */
	u64 takes_addr;   /* a constant that it puts in a register, which may be an address; or 0 */
	u64 reads_addr;   /* the fixed address of its memory operand; or 0 */
	u32 literal_size; /* how many bytes it reads there, if those are data among the code */
	bool is_relative; /* it makes an address, or the first part of one, from its own */
	bool is_nop;
	bool is_kernel_warning; /* a trap that the kernel may return from, as it does in WARN() */
	bool is_vector;         /* it works on 16 bytes or more at once */
	/* Why the kernel would refuse or mishandle a uprobe or a kprobe here; or NULL. */
	const char *no_uprobe, *no_kprobe;
};

/* CODE, of which SIZE bytes can be read, is at ADDR. False if it is not a valid instruction. */
bool arch__decode_insn(const u8 *code, size_t size, u64 addr, struct insn *insn);

/*
 * Decodes consecutive instructions. An architecture with short instructions builds an address in
 * several steps, and jumps through a slot by loading it into a register first. A walk follows those
 * steps, and gives `takes_addr`, `reads_addr` or `target` to the instruction that completes them.
 */
struct insn_walk {
	struct code_span code;
	size_t at, next; /* the offsets of the instruction last decoded and of the one after it */

	/* What the instructions so far have left in each register; `addr` is 0 if it is unknown. */
	struct tracked_addr {
		u64 addr;
		size_t since;   /* the offset of the first of those steps */
		bool is_page;   /* the low bits of the address are still to be added */
		bool is_loaded; /* the register holds the word at `addr`, and not `addr` itself */
	} regs[ARCH_NR_GENERAL_REGS];
};

/* Start with only `code` set. False at the end of the code, and at an invalid instruction. */
bool insn_walk__next(struct insn_walk *walk, struct insn *insn);
/* For the above: completes the addresses of INSN, just decoded at `at`, and updates `regs`. */
void arch__track_addrs(struct insn_walk *walk, struct insn *insn);

/* If CODE starts with a PLT entry, the address of the GOT slot that it jumps through; else 0. */
u64 code_span__plt_slot(struct code_span code);

/*
 * The size of the stack check that starts a Go function. When the stack must grow, the function
 * restarts, so only what follows the check runs once for each call.
 */
size_t arch__go_stack_check_size(const u8 *code, size_t size);

#endif
