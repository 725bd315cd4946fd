/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_UNWIND_STEP_H
#define PERF_BPF_BPF_SKEL_UNWIND_STEP_H

/*
 * The step from a frame to its caller. BPF and user space both compile this file, so a stack that
 * one of them begins and the other ends comes out the same.
 */

#include "arch/unwind-read.h"
#include "unwind-frames.h"

UNWIND_INLINE int unwind_get(struct unwind_cursor *cursor, void *memory, __u64 reg, __u64 *value)
{
	/* The verifier must see the bounds check on the very register that becomes the index. */
	__asm__("" : "+r"(reg));
	if (reg >= UNWIND_NR_REGS || !(cursor->known >> reg & 1))
		return 0;
	*value = cursor->reg[reg];
	return !(cursor->saved >> reg & 1) || unwind_read(memory, *value, value);
}

UNWIND_INLINE __u64 unwind_slot_addr(struct unwind_rule rule, __u8 slot, __u64 cfa)
{
	if (UNWIND_HAS_LINK_REG && rule.kind == UNWIND_OFFSET_LOW)
		return cfa - rule.offset + 8ULL * slot - 8ULL * UNWIND_SLOT_AT_REG;
	return cfa - 8ULL * slot;
}

UNWIND_INLINE void unwind_restore(struct unwind_cursor *cursor, __u32 reg, __u8 slot, __u64 addr)
{
	if (slot == UNWIND_SLOT_SAME)
		return;
	if (slot >= UNWIND_SLOT_AT_FP) {
		cursor->known &= ~UNWIND_BIT(reg);
		return;
	}
	cursor->reg[reg] = addr;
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

	cursor->return_slot = unwind_slot_addr(rule, slot, cfa);
	if (rule.kind == UNWIND_POPPED) {
		cursor->ip = base;
		return 1;
	}
	if (slot == UNWIND_SLOT_SAME)
		return unwind_get(cursor, memory, UNWIND_EXTRA_REG, &cursor->ip);
	return unwind_read(memory, cursor->return_slot, &cursor->ip);
}

/*
 * Where a frame record need not end its frame, a step through one leaves only a lower bound on the
 * stack pointer. A frame that has a record of its own gives the true value. Returns 0 otherwise.
 */
UNWIND_INLINE int unwind_recover_sp(struct unwind_cursor *cursor, struct unwind_rule rule,
				    void *memory)
{
	/* From the stack pointer. */
	__u64 record = unwind_slot_addr(rule, rule.fp_slot, rule.offset), fp = 0;

	if (rule.kind == UNWIND_NO_RULE || rule.reg == UNWIND_FP)
		return 1;
	if ((rule.kind != UNWIND_OFFSET && rule.kind != UNWIND_OFFSET_LOW) ||
	    rule.fp_slot == UNWIND_SLOT_SAME ||
	    unwind_slot_addr(rule, rule.extra_slot, rule.offset) != record + 8 ||
	    !unwind_get(cursor, memory, UNWIND_FP, &fp) || fp - record < cursor->reg[UNWIND_SP])
		return 0;
	cursor->reg[UNWIND_SP] = fp - record;
	return 1;
}

/* Whether a return address of zero, which the cursor has reached, marks the end of the stack. */
UNWIND_INLINE int unwind_is_end(struct unwind_cursor *cursor, void *memory)
{
	__u64 fp = 0;

	/* Some runtimes do mark it so, but a guess may have found any zero. */
	if (!UNWIND_HAS_LINK_REG)
		return !cursor->by_frame_pointer;
	return unwind_get(cursor, memory, UNWIND_FP, &fp) && !fp && !cursor->by_frame_pointer;
}

/* The registers whose values in the caller may be known. A call overwrites the link register. */
UNWIND_INLINE __u64 unwind_kept_regs(struct unwind_rule rule)
{
	const __u64 frame = UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_FP);

	if (!UNWIND_HAS_LINK_REG)
		return frame | UNWIND_BIT(UNWIND_EXTRA_REG);
	/* A leaf that has saved nothing has changed nothing that its caller relies on. */
	if (rule.kind == UNWIND_OFFSET && rule.reg == UNWIND_SP && !rule.offset)
		return ~UNWIND_BIT(UNWIND_EXTRA_REG);
	return frame;
}

/* Moves CURSOR to the caller. RULE is the table's, for unwind_cursor__site(). */
UNWIND_INLINE enum unwind_result unwind_step(struct unwind_cursor *cursor, struct unwind_rule rule,
					     void *memory)
{
	__u64 sp, base = 0, cfa, fp = 0;

	if (rule.kind == UNWIND_NO_RULE)
		rule = unwind_guess(cursor, memory);
	if (rule.kind == UNWIND_ROOT)
		return UNWIND_WHOLE;
	if (!UNWIND_RECORD_ENDS_FRAME && cursor->by_frame_pointer &&
	    !unwind_recover_sp(cursor, rule, memory))
		return UNWIND_CUT;
	if (rule.kind == UNWIND_SIGNAL)
		return unwind_signal(cursor, memory);
	if (rule.kind == UNWIND_UNSUPPORTED || !unwind_get(cursor, memory, rule.reg, &base))
		return UNWIND_CUT;

	sp = cursor->reg[UNWIND_SP];
	cfa = base + rule.offset;
	switch (rule.kind) {
	case UNWIND_NO_RULE:
		/*
		 * The ABI ends a chain of frame pointers with zero. A port with a link register
		 * gives other rules to the code that keeps no such chain.
		 */
		if (!base &&
		    (UNWIND_HAS_LINK_REG ? !cursor->interrupted : cursor->by_frame_pointer))
			return UNWIND_WHOLE;
		/* A record that does not end its frame may even start below the stack pointer. */
		if (base < sp - (UNWIND_RECORD_ENDS_FRAME ? 0 : 8) || base & 7)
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
	cursor->ip &= ~cursor->signature_bits;

	if (rule.fp_slot == UNWIND_SLOT_AT_FP && unwind_get(cursor, memory, UNWIND_FP, &fp)) {
		cursor->reg[UNWIND_FP] = fp;
		cursor->saved |= UNWIND_BIT(UNWIND_FP);
	} else {
		unwind_restore(cursor, UNWIND_FP, rule.fp_slot,
			       unwind_slot_addr(rule, rule.fp_slot, cfa));
	}
	unwind_restore(cursor, UNWIND_EXTRA_REG, rule.extra_slot,
		       unwind_slot_addr(rule, rule.extra_slot, cfa));
	cursor->reg[UNWIND_SP] = cfa;
	cursor->known &= unwind_kept_regs(rule);
	cursor->interrupted = 0;
	cursor->by_frame_pointer = rule.kind == UNWIND_NO_RULE;
	if (cursor->ip)
		return UNWIND_MORE;
	return unwind_is_end(cursor, memory) ? UNWIND_WHOLE : UNWIND_CUT;
}

#endif
