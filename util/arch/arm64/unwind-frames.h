/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_FRAMES_H
#define PERF_BPF_ARCH_UNWIND_FRAMES_H

/*
 * arm64's unusual frames. arch/stub/unwind-frames.h explains each definition.
 *
 * Code without a table, such as a JIT compiler's, is followed by its frame records. But a leaf, a
 * prologue and an epilogue have no record: x29 is the caller's there, and to follow it would skip
 * that caller, whose address is in x30. The registers cannot tell the two cases apart, since x30
 * also holds a return address after any call that the function has made. The instructions ahead
 * can. If a return or a prologue comes first, x30 is the return address. If a call or an epilogue
 * does, the record is in place.
 */

#include "arch/arm64/unwind-insn.h"
#include "arch/unwind-read.h"

/* A signal frame has a siginfo, and then a ucontext with x0 to x30, sp and pc at this place. */
#define SIGNAL_FRAME_REGS 312

#define LOOK_AHEAD_INSNS 128
#define A64_KPROBE 0xd4200080
#define A64_UPROBE 0xd42000a0
/* Each of the kernel's functions starts with this and a nop, for ftrace. */
#define A64_MOV_X9_X30 0xaa1e03e9

enum return_place {
	RETURN_UNDECIDED,
	RETURN_IN_LINK_REG,
	RETURN_IN_RECORD,
	RETURN_UNKNOWN,
};

struct look_ahead {
	__u64 pc;
	__u64 loop_end; /* the last jump back that was taken; or 0 */
	__u32 place;
	__u32 has_hole; /* a probe's breakpoint has hidden an instruction */
	__u32 loads_fp;
};

UNWIND_INLINE __u64 unwind_signal_slot(__u64 sp, int reg)
{
	return sp + SIGNAL_FRAME_REGS + 8ULL * reg;
}

UNWIND_INLINE enum return_place look_ahead__judge(struct look_ahead *ahead, struct frame_insn insn)
{
	const __u8 record = FRAME_REG_FP | FRAME_REG_LR;

	switch (insn.op) {
	case FRAME_OP_SIGN:
	case FRAME_OP_SET_FP:
		return RETURN_IN_LINK_REG;
	case FRAME_OP_STORE:
		return insn.regs == record ? RETURN_IN_LINK_REG : RETURN_UNDECIDED;
	case FRAME_OP_JUMP_TO_REG:
		/* A tail call, a veneer and a PLT entry use x16 or x17. Others are switches. */
		if (insn.amount >> 1 != 8)
			return RETURN_UNKNOWN;
		return ahead->has_hole ? RETURN_UNKNOWN : RETURN_IN_LINK_REG;
	case FRAME_OP_RETURN:
		return ahead->has_hole ? RETURN_UNKNOWN : RETURN_IN_LINK_REG;
	case FRAME_OP_LOAD:
		ahead->loads_fp |= insn.regs & FRAME_REG_FP;
		if (!(insn.regs & FRAME_REG_LR))
			return RETURN_UNDECIDED;
		return ahead->loads_fp ? RETURN_IN_RECORD : RETURN_UNKNOWN;
	case FRAME_OP_WRITE:
		return insn.regs & FRAME_REG_LR ? RETURN_IN_RECORD : RETURN_UNDECIDED;
	case FRAME_OP_SET_SP:
	case FRAME_OP_CALL:
		return RETURN_IN_RECORD;
	case FRAME_OP_STOP:
		return RETURN_UNKNOWN;
	default:
		return RETURN_UNDECIDED;
	}
}

/* Moves past one instruction. CODE is the aligned eight bytes that hold it. */
UNWIND_OUTLINE int look_ahead__step(struct look_ahead *ahead, __u64 code)
{
	struct frame_insn insn;
	__u64 target;
	__u32 word;

	if (!ahead)
		return 0;
	word = code >> (ahead->pc & 4) * 8;
	if (word == A64_KPROBE || word == A64_UPROBE) {
		ahead->has_hole = 1;
		ahead->pc += 4;
		return 0;
	}
	if (word == A64_NOP || word == A64_MOV_X9_X30)
		ahead->has_hole = 0;
	insn = frame_insn__decode(word);
	ahead->place = look_ahead__judge(ahead, insn);
	target = ahead->pc + insn.amount;
	if (insn.op == FRAME_OP_JUMP && target <= ahead->pc)
		ahead->loop_end = ahead->pc;
	/* Any path gives the answer. The second time round a loop, take the way out. */
	if (insn.op == FRAME_OP_JUMP ||
	    (insn.op == FRAME_OP_BRANCH && ahead->pc < ahead->loop_end && target > ahead->loop_end))
		ahead->pc = target;
	else
		ahead->pc += 4;
	return 0;
}

struct code_reader {
	struct look_ahead *ahead;
	void *memory;
};

/* Returns 1 at the end. */
static inline long look_ahead__next(__u32 index __attribute__((unused)), struct code_reader *reader)
{
	__u64 code;

	if (!unwind_read(reader->memory, reader->ahead->pc & ~7ULL, &code))
		return 1;
	look_ahead__step(reader->ahead, code);
	return reader->ahead->place == RETURN_UNDECIDED ? 0 : 1;
}

UNWIND_INLINE struct unwind_rule unwind_guess(struct unwind_cursor *cursor, void *memory)
{
	const struct unwind_rule by_record = { 16, UNWIND_NO_RULE, UNWIND_FP, 2, 1 };
	const struct unwind_rule by_link_reg = { 0, UNWIND_NO_RULE, UNWIND_SP, 0, 0 };
	struct look_ahead ahead = { .pc = cursor->ip };
	struct code_reader reader = { &ahead, memory };
	__u64 code = 0;

	if (unwind_read(memory, cursor->ip, &code) && code == A64_SIGRETURN)
		return (struct unwind_rule){ .kind = UNWIND_SIGNAL };
	if (!cursor->interrupted)
		return by_record;
	/* A thread that is in that system call is at whatever follows it. */
	if (unwind_read(memory, cursor->ip - 8, &code) && code == A64_SIGRETURN)
		return (struct unwind_rule){ .kind = UNWIND_SIGNAL };
	UNWIND_REPEAT(LOOK_AHEAD_INSNS, look_ahead__next, &reader);
	if (ahead.place == RETURN_IN_LINK_REG)
		return by_link_reg;
	cursor->may_have_skipped |= ahead.place != RETURN_IN_RECORD;
	return by_record;
}

UNWIND_INLINE __u64 unwind_special_cfa(const struct unwind_cursor *cursor,
				       struct unwind_rule rule __attribute__((unused)))
{
	return cursor->reg[UNWIND_SP];
}

/* Without a rule, the caller's stack pointer is only known to be at least the cursor's. */
UNWIND_INLINE int uretprobe_returns_to(const struct unwind_cursor *caller, __u64 entry_sp)
{
	return caller->by_frame_pointer ? entry_sp >= caller->reg[UNWIND_SP] :
					  entry_sp == caller->reg[UNWIND_SP];
}

#endif
