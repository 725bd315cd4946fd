/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_INSN_H
#define PERF_BPF_ARCH_INSN_H

/* As much of one machine instruction as placing a probe needs. */

#include "base/compiler.h"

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
	bool is_relative; /* that constant is relative to the instruction, so it is an address */
	bool is_nop;
	bool is_vector; /* it works on 16 bytes or more at once */
	/* Why the kernel would refuse or mishandle a uprobe here; or NULL. */
	const char *no_uprobe;
};

/* CODE, of which SIZE bytes can be read, is at ADDR. False if it is no instruction. */
bool arch__decode_insn(const u8 *code, size_t size, u64 addr, struct insn *insn);

/*
 * The size of the check that starts a Go function. When the stack must grow, the function starts
 * again, so only what follows the check runs once for each call.
 */
size_t arch__go_stack_check_size(const u8 *code, size_t size);

/* A quick look at the bytes: false only if no direct jump in CODE, at ADDR, goes to TARGET. */
bool arch__may_jump_to(const u8 *code, size_t size, u64 addr, u64 target);
/* The same for a direct call. */
bool arch__may_call(const u8 *code, size_t size, u64 addr, u64 target);

#endif
