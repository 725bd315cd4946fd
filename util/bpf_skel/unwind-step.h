/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_UNWIND_STEP_H
#define PERF_BPF_BPF_SKEL_UNWIND_STEP_H

/*
 * The step from a frame to its caller. BPF and user space both compile this file, so a stack that
 * one of them begins and the other ends comes out the same.
 */

#include "arch/unwind.h"
#include "unwind-frames.h"

/* The file that includes this one defines it. It returns 0 if the word cannot be read. */
UNWIND_INLINE int unwind_read(void *memory, __u64 addr, __u64 *word);

UNWIND_INLINE int unwind_get(struct unwind_cursor *cursor, void *memory, __u64 reg, __u64 *value)
{
	/* The verifier must see the bounds check on the very register that becomes the index. */
	__asm__("" : "+r"(reg));
	if (reg >= UNWIND_NR_REGS || !(cursor->known >> reg & 1))
		return 0;
	*value = cursor->reg[reg];
	return !(cursor->saved >> reg & 1) || unwind_read(memory, *value, value);
}

UNWIND_INLINE void unwind_restore(struct unwind_cursor *cursor, __u32 reg, __u8 slot, __u64 cfa)
{
	if (slot == UNWIND_SLOT_SAME)
		return;
	if (slot >= UNWIND_SLOT_AT_FP) {
		cursor->known &= ~UNWIND_BIT(reg);
		return;
	}
	cursor->reg[reg] = cfa - 8ULL * slot;
	cursor->known |= UNWIND_BIT(reg);
	cursor->saved |= UNWIND_BIT(reg);
}

UNWIND_INLINE enum unwind_result unwind_signal(struct unwind_cursor *cursor, void *memory)
{
	__u64 sp = cursor->reg[UNWIND_SP];

	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		cursor->reg[reg] = unwind_signal_slot(sp, reg);
	cursor->known = UNWIND_ALL_REGS;
	cursor->saved = UNWIND_ALL_REGS & ~UNWIND_BIT(UNWIND_SP);
	cursor->interrupted = 1;
	cursor->by_frame_pointer = 0;
	cursor->return_slot = unwind_signal_slot(sp, UNWIND_NR_REGS);
	if (!unwind_read(memory, cursor->reg[UNWIND_SP], &cursor->reg[UNWIND_SP]) ||
	    !unwind_read(memory, cursor->return_slot, &cursor->ip))
		return UNWIND_CUT;
	return UNWIND_MORE;
}

/* Sets the cursor's IP. BASE is the value of the rule's register. Returns 0 on failure. */
UNWIND_INLINE int unwind_return_address(struct unwind_cursor *cursor, struct unwind_rule rule,
					__u64 base, __u64 cfa, void *memory)
{
	__u8 slot = UNWIND_HAS_LINK_REG ? rule.extra_slot : 1;

	cursor->return_slot = cfa - 8ULL * slot;
	if (rule.kind == UNWIND_POPPED) {
		cursor->ip = base;
		return 1;
	}
	if (slot == UNWIND_SLOT_SAME)
		return unwind_get(cursor, memory, UNWIND_EXTRA_REG, &cursor->ip);
	return unwind_read(memory, cursor->return_slot, &cursor->ip);
}

/* Moves CURSOR to the caller. RULE is the table's, for unwind_cursor__site(). */
UNWIND_INLINE enum unwind_result unwind_step(struct unwind_cursor *cursor, struct unwind_rule rule,
					     void *memory)
{
	/* A call overwrites the link register, so no caller's value of it is known. */
	const __u64 kept = UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_FP) |
			   (UNWIND_HAS_LINK_REG ? 0 : UNWIND_BIT(UNWIND_EXTRA_REG));
	__u64 sp = cursor->reg[UNWIND_SP], base = 0, cfa, fp = 0, code = 0;

	if (rule.kind == UNWIND_NO_RULE)
		rule = unwind_guess(cursor, unwind_read(memory, cursor->ip, &code) ? code : 0);
	if (rule.kind == UNWIND_ROOT)
		return UNWIND_WHOLE;
	if (rule.kind == UNWIND_SIGNAL)
		return unwind_signal(cursor, memory);
	if (rule.kind == UNWIND_UNSUPPORTED || !unwind_get(cursor, memory, rule.reg, &base))
		return UNWIND_CUT;

	cfa = base + rule.offset;
	switch (rule.kind) {
	case UNWIND_NO_RULE:
		/* The ABI ends a chain of frame pointers with zero. */
		if (!base && cursor->by_frame_pointer)
			return UNWIND_WHOLE;
		if (base < sp || base & 7)
			return UNWIND_CUT;
		break;
	case UNWIND_LOAD:
	case UNWIND_LOAD_PLUS_8:
		if (!unwind_read(memory, cfa, &cfa))
			return UNWIND_CUT;
		cfa += rule.kind == UNWIND_LOAD ? 0 : 8;
		break;
	case UNWIND_POPPED:
		cfa = sp + rule.offset;
		break;
	case UNWIND_CLONE:
		if (!base)
			return UNWIND_WHOLE;
		cfa = unwind_special_cfa(cursor, rule);
		break;
	case UNWIND_PLT:
		cfa = unwind_special_cfa(cursor, rule);
		break;
	default:
		break;
	}

	if (!unwind_return_address(cursor, rule, base, cfa, memory))
		return UNWIND_CUT;
	cursor->ip = unwind_plain_address(cursor->ip);

	if (rule.fp_slot == UNWIND_SLOT_AT_FP && unwind_get(cursor, memory, UNWIND_FP, &fp)) {
		cursor->reg[UNWIND_FP] = fp;
		cursor->saved |= UNWIND_BIT(UNWIND_FP);
	} else {
		unwind_restore(cursor, UNWIND_FP, rule.fp_slot, cfa);
	}
	unwind_restore(cursor, UNWIND_EXTRA_REG, rule.extra_slot, cfa);
	cursor->reg[UNWIND_SP] = cfa;
	cursor->known &= kept;
	cursor->interrupted = 0;
	cursor->by_frame_pointer = rule.kind == UNWIND_NO_RULE;
	if (cursor->ip)
		return UNWIND_MORE;
	/* Some runtimes mark a stack's end with a zero, but a guess may have found any zero. */
	return cursor->by_frame_pointer ? UNWIND_CUT : UNWIND_WHOLE;
}

#endif
