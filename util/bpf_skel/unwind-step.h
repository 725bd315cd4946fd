/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_UNWIND_STEP_H
#define PERF_BPF_BPF_SKEL_UNWIND_STEP_H

/*
 * The step from a frame to its caller. BPF and user space both compile this file, so a stack that
 * one of them begins and the other ends comes out the same.
 */

#include "bpf_skel/unwind-table.h"

/* The file that includes this one defines it. It returns 0 if the word cannot be read. */
UNWIND_INLINE int unwind_read(void *memory, __u64 addr, __u64 *word);

UNWIND_INLINE int unwind_get(struct unwind_cursor *cursor, void *memory, __u32 reg, __u64 *value)
{
	reg &= UNWIND_NR_REGS - 1;
	if (!(cursor->known >> reg & 1))
		return 0;
	*value = cursor->reg[reg];
	return !(cursor->saved >> reg & 1) || unwind_read(memory, *value, value);
}

UNWIND_INLINE void unwind_restore(struct unwind_cursor *cursor, __u32 reg, __u8 slot, __u64 cfa)
{
	if (slot == UNWIND_SLOT_SAME)
		return;
	if (slot >= UNWIND_SLOT_AT_BP) {
		cursor->known &= ~(1U << reg);
		return;
	}
	cursor->reg[reg] = cfa - 8ULL * slot;
	cursor->known |= 1U << reg;
	cursor->saved |= 1U << reg;
}

UNWIND_INLINE enum unwind_result unwind_signal(struct unwind_cursor *cursor, void *memory)
{
	/* For each register, a hexadecimal digit: its place in the kernel's struct sigcontext. */
	const __u64 places = 0x76543210fa89becdULL;
	__u64 context = cursor->reg[UNWIND_SP] + 40;

	for (int reg = 0; reg < UNWIND_NR_REGS; reg++)
		cursor->reg[reg] = context + 8 * (places >> 4 * reg & 15);
	cursor->known = (1U << UNWIND_NR_REGS) - 1;
	cursor->saved = cursor->known & ~(1U << UNWIND_SP);
	cursor->interrupted = 1;
	cursor->by_frame_pointer = 0;
	cursor->return_slot = context + 8ULL * UNWIND_NR_REGS;
	if (!unwind_read(memory, cursor->reg[UNWIND_SP], &cursor->reg[UNWIND_SP]) ||
	    !unwind_read(memory, cursor->return_slot, &cursor->ip))
		return UNWIND_CUT;
	return UNWIND_MORE;
}

/* For code that no table covers. The code itself shows where its frame is not set up. */
UNWIND_INLINE struct unwind_rule unwind_guess(const struct unwind_cursor *cursor, void *memory)
{
	const __u64 sigreturn = 0x0f0000000fc0c748; /* mov $15,%rax; syscall */
	const __u32 endbr64 = 0xfa1e0ff3, mov_sp_bp = 0xe58948, mov_sp_bp_too = 0xec8b48;
	const __u8 push_bp = 0x55, ret = 0xc3;
	__u64 code = 0;

	if (unwind_read(memory, cursor->ip, &code)) {
		if (code == sigreturn)
			return (struct unwind_rule){ 0, UNWIND_SIGNAL, 0, 0, 0 };
		if (!cursor->interrupted)
			code = 0;
		if ((__u32)code == endbr64)
			code >>= 32;
		if ((__u8)code == push_bp || (__u8)code == ret)
			return (struct unwind_rule){ 8, UNWIND_OFFSET, UNWIND_SP, 0, 0 };
		if ((code & 0xffffff) == mov_sp_bp || (code & 0xffffff) == mov_sp_bp_too)
			return (struct unwind_rule){ 16, UNWIND_OFFSET, UNWIND_SP, 2, 0 };
	}
	return (struct unwind_rule){ 16, UNWIND_NO_RULE, UNWIND_BP, 2, UNWIND_SLOT_LOST };
}

/* Moves CURSOR to the caller. RULE is the table's, for unwind_cursor__site(). */
UNWIND_INLINE enum unwind_result unwind_step(struct unwind_cursor *cursor, struct unwind_rule rule,
					     void *memory)
{
	__u64 sp = cursor->reg[UNWIND_SP], base = 0, cfa, bp = 0;

	if (rule.kind == UNWIND_NO_RULE)
		rule = unwind_guess(cursor, memory);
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
	case UNWIND_PLT:
		cfa = sp + ((__s32)(cursor->ip & 15) >= rule.offset ? 16 : 8);
		break;
	case UNWIND_POPPED:
		cfa = sp + rule.offset;
		break;
	case UNWIND_CLONE:
		if (!base)
			return UNWIND_WHOLE;
		cfa = sp + 8;
		break;
	default:
		break;
	}

	cursor->return_slot = cfa - 8;
	if (rule.kind == UNWIND_POPPED)
		cursor->ip = base;
	else if (!unwind_read(memory, cursor->return_slot, &cursor->ip))
		return UNWIND_CUT;

	if (rule.bp_slot == UNWIND_SLOT_AT_BP && unwind_get(cursor, memory, UNWIND_BP, &bp)) {
		cursor->reg[UNWIND_BP] = bp;
		cursor->saved |= 1U << UNWIND_BP;
	} else {
		unwind_restore(cursor, UNWIND_BP, rule.bp_slot, cfa);
	}
	unwind_restore(cursor, UNWIND_BX, rule.bx_slot, cfa);
	cursor->reg[UNWIND_SP] = cfa;
	cursor->known &= 1U << UNWIND_SP | 1U << UNWIND_BP | 1U << UNWIND_BX;
	cursor->interrupted = 0;
	cursor->by_frame_pointer = rule.kind == UNWIND_NO_RULE;
	if (cursor->ip)
		return UNWIND_MORE;
	/* Some runtimes mark a stack's end with a zero, but a guess may have found any zero. */
	return cursor->by_frame_pointer ? UNWIND_CUT : UNWIND_WHOLE;
}

#endif
