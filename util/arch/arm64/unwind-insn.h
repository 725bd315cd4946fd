/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARM64_UNWIND_INSN_H
#define PERF_BPF_ARCH_ARM64_UNWIND_INSN_H

/*
 * What an instruction does to the frame: to sp, to the frame pointer x29 and to the link register
 * x30. BPF compiles this too, so it is apart from the decoder that the probes use.
 */

#include "arch/unwind.h"

#define A64_NOP 0xd503201f
#define A64_PACIASP 0xd503233f
#define A64_PACIBSP 0xd503237f
#define A64_SVC_0 0xd4000001
/* mov x8, #__NR_rt_sigreturn; svc #0 */
#define A64_SIGRETURN ((__u64)A64_SVC_0 << 32 | 0xd2801168)

enum frame_op {
	FRAME_OP_NONE,
	FRAME_OP_SIGN,        /* the function signs x30 */
	FRAME_OP_MOVE_SP,     /* sp += amount */
	FRAME_OP_SET_FP,      /* x29 = sp + amount */
	FRAME_OP_SET_SP,      /* sp = x29 + amount */
	FRAME_OP_STORE,       /* to the stack; then sp += amount */
	FRAME_OP_LOAD,        /* likewise */
	FRAME_OP_WRITE,       /* any other change to the registers in `regs` */
	FRAME_OP_CALL,        /* it overwrites x30 */
	FRAME_OP_BRANCH,      /* by amount, or on to the next instruction */
	FRAME_OP_JUMP,        /* by amount */
	FRAME_OP_RETURN,      /* to x30 */
	FRAME_OP_JUMP_TO_REG, /* whose number is amount */
	FRAME_OP_STOP,        /* a trap, or no instruction */
};

#define FRAME_REG_FP 1
#define FRAME_REG_LR 2
#define FRAME_REG_SP 4

struct frame_insn {
	__u8 op, regs;
	__u8 never_returns; /* for a call; the decoder cannot tell */
	/* Where a load or a store has those of its `regs`, in bytes from sp as it was before. */
	__s16 fp_at, lr_at;
	__s32 amount;
};

UNWIND_INLINE __s32 a64_signed(__u32 word, int low, int width)
{
	return (__s32)(word << (32 - low - width)) >> (32 - width);
}

/* 31 stands for the zero register here. */
UNWIND_INLINE __u8 frame_reg_of(__u32 number)
{
	number &= 31;
	return number == UNWIND_FP ? FRAME_REG_FP : number == UNWIND_EXTRA_REG ? FRAME_REG_LR : 0;
}

UNWIND_INLINE struct frame_insn frame_insn__of(enum frame_op op, __u8 regs, __s32 amount)
{
	return (struct frame_insn){ .op = op, .regs = regs, .amount = amount };
}

UNWIND_INLINE struct frame_insn frame_insn__writing(__u8 regs)
{
	return frame_insn__of(regs ? FRAME_OP_WRITE : FRAME_OP_NONE, regs, 0);
}

UNWIND_INLINE struct frame_insn frame_insn__of_branch(__u32 word)
{
	__u32 reg = word >> 5 & 31, kind = word >> 21 & 7;

	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		return frame_insn__of(word >> 31 ? FRAME_OP_CALL : FRAME_OP_JUMP, 0,
				      4 * a64_signed(word, 0, 26));
	if ((word & 0x7e000000) == 0x36000000) /* tbz, tbnz */
		return frame_insn__of(FRAME_OP_BRANCH, 0, 4 * a64_signed(word, 5, 14));
	if ((word & 0x7e000000) == 0x34000000 || word >> 24 == 0x54) /* cbz, cbnz, b.cond */
		return frame_insn__of(FRAME_OP_BRANCH, 0, 4 * a64_signed(word, 5, 19));
	if ((word & 0xfe000000) == 0xd6000000) { /* br, blr and ret, which may authenticate */
		if (kind == 1)
			return frame_insn__of(FRAME_OP_CALL, 0, 0);
		if (kind > 2)
			return frame_insn__of(FRAME_OP_STOP, 0, 0);
		/* retaa and retab have 31 there. */
		return frame_insn__of(reg >= UNWIND_EXTRA_REG ? FRAME_OP_RETURN :
								FRAME_OP_JUMP_TO_REG,
				      0, (__s32)reg);
	}
	if (word == A64_PACIASP || word == A64_PACIBSP)
		return frame_insn__of(FRAME_OP_SIGN, 0, 0);
	/* brk and hlt */
	return frame_insn__of(word >> 24 == 0xd4 && !(word & 3) ? FRAME_OP_STOP : FRAME_OP_NONE, 0,
			      0);
}

UNWIND_INLINE struct frame_insn frame_insn__of_memory(__u32 word)
{
	const __u32 shadow_call_stack = 18, post_index = 1;
	__u32 base = word >> 5 & 31, mode = 0, size = word >> 30;
	int is_vector = word >> 26 & 1, is_load = word >> 22 & 1, has_words;
	__u8 first = is_vector ? 0 : frame_reg_of(word), second = 0;
	struct frame_insn insn;
	__s32 offset = 0;

	has_words = size == 3 && !(word >> 23 & 1);
	if ((word & 0x3a000000) == 0x28000000) { /* ldp, stp */
		mode = word >> 23 & 3;
		has_words = size == 2;
		second = is_vector ? 0 : frame_reg_of(word >> 10);
		offset = a64_signed(word, 15, 7) * (is_vector ? 4 << size : has_words ? 8 : 4);
		/* stgp */
		offset *= !is_vector && !is_load && size == 1 ? 4 : 1;
	} else if ((word & 0x3b200000) == 0x38000000) { /* with a signed offset in bytes */
		mode = word >> 10 & 3;
		offset = a64_signed(word, 12, 9);
	} else if ((word & 0x3b000000) == 0x39000000) {
		offset = (__s32)(word >> 10 & 0xfff) * 8;
	} else {
		/* The rarer forms hardly ever store these registers. */
		return frame_insn__writing(first);
	}
	/* A load that extends the sign has the next bit set instead. */
	is_load |= (word & 0x3a800000) == 0x38800000;

	/* Go stores the record of a large frame through another register, and then moves sp. */
	if (base != UNWIND_SP)
		return frame_insn__writing(is_load && base != shadow_call_stack ? first | second :
										  0);
	if (!has_words && is_load && (first | second))
		return frame_insn__writing(first | second | (mode & 1 ? FRAME_REG_SP : 0));
	if (!has_words || !(first | second))
		return frame_insn__of(mode & 1 ? FRAME_OP_MOVE_SP : FRAME_OP_NONE, 0, offset);

	insn = frame_insn__of(is_load ? FRAME_OP_LOAD : FRAME_OP_STORE, first | second,
			      mode & 1 ? offset : 0);
	offset = mode == post_index ? 0 : offset;
	insn.fp_at = (__s16)(first == FRAME_REG_FP ? offset : offset + 8);
	insn.lr_at = (__s16)(first == FRAME_REG_LR ? offset : offset + 8);
	return insn;
}

UNWIND_INLINE struct frame_insn frame_insn__of_arithmetic(__u32 word)
{
	__u32 to = word & 31, from = word >> 5 & 31;
	__s32 amount = (__s32)(word >> 10 & 0xfff) << (word >> 22 & 1) * 12;

	if ((word & 0xbf800000) == 0x91000000) { /* add and sub of a constant, and mov with sp */
		amount = word >> 30 & 1 ? -amount : amount;
		if (to == UNWIND_SP && from == UNWIND_SP)
			return frame_insn__of(FRAME_OP_MOVE_SP, 0, amount);
		if (to == UNWIND_FP && from == UNWIND_SP)
			return frame_insn__of(FRAME_OP_SET_FP, 0, amount);
		if (to == UNWIND_SP && from == UNWIND_FP)
			return frame_insn__of(FRAME_OP_SET_SP, 0, amount);
	}
	if (to != UNWIND_SP)
		return frame_insn__writing(frame_reg_of(to));
	/* In add and sub of a constant or an extended register, and in and, orr and eor, 31 is sp.
	 */
	if ((word & 0x3f000000) == 0x11000000 || (word & 0x3f200000) == 0x0b200000 ||
	    ((word & 0x1f800000) == 0x12000000 && (word >> 29 & 3) != 3))
		return frame_insn__writing(FRAME_REG_SP);
	return frame_insn__writing(0);
}

UNWIND_INLINE struct frame_insn frame_insn__decode(__u32 word)
{
	if ((word & 0x1c000000) == 0x14000000)
		return frame_insn__of_branch(word);
	if ((word & 0x0a000000) == 0x08000000)
		return frame_insn__of_memory(word);
	if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		return frame_insn__of_arithmetic(word);
	if ((word & 0xffa0f81f) == 0x0420501f) /* addvl and addpl to sp */
		return frame_insn__writing(FRAME_REG_SP);
	return frame_insn__of(word >> 16 ? FRAME_OP_NONE : FRAME_OP_STOP, 0, 0);
}

UNWIND_INLINE struct frame_insn frame_insn__at(const __u8 *code, __u64 index)
{
	__u32 word;

	__builtin_memcpy(&word, code + 4 * index, sizeof(word));
	return frame_insn__decode(word);
}

#endif
