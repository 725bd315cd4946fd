// SPDX-License-Identifier: GPL-2.0-only
#include "arch/switches.h"

#include "arch/arm64/code/a64.h"

/* How far the saving of the old stack pointer, and the return, may be from the switch. */
#define MAX_INSNS_BEFORE 48
#define MAX_INSNS_AFTER 32

/* sp cannot be stored directly, so it is first copied to another register. */
static bool saves_sp_before(struct code_span code, size_t at)
{
	regmask_t stored = 0;
	struct a64 insn;

	for (int i = 0; i < MAX_INSNS_BEFORE && a64__decode_at(code, at -= A64_SIZE, &insn); i++) {
		if (insn.op == A64_ADD_IMM && insn.rn == ARM64_SP && insn.rd != ARM64_FP &&
		    regmask__has(stored, insn.rd))
			return true;
		stored &= ~insn.writes;
		if (insn.op == A64_STORE && insn.rn != ARM64_SP && insn.rn != ARM64_FP)
			stored |= regmask__of(insn.rd) | regmask__of(insn.rd2);
	}
	return false;
}

/* A compiler gets the stack pointer back from the frame pointer before it returns. */
static bool leaves_on_new_stack(struct code_span code, size_t at)
{
	struct a64 insn;

	for (int i = 0; i < MAX_INSNS_AFTER && a64__decode_at(code, at += A64_SIZE, &insn); i++) {
		if (insn.rd == ARM64_SP && insn.rn == ARM64_FP)
			return false;
		if (insn.op == A64_CALL || insn.op == A64_BRANCH || a64__ends_flow(&insn))
			return insn.op == A64_RETURN || (insn.op == A64_JUMP && !insn.target);
	}
	return false;
}

/* Libraries that copy stacks, such as greenlet, add one offset to the stack and frame pointers. */
static bool shifts_frame(struct code_span code, size_t at, const struct a64 *insn)
{
	struct a64 next;

	return insn->op == A64_ADD_REG && a64__decode_at(code, at + A64_SIZE, &next) &&
	       next.op == A64_ADD_REG && next.rd == ARM64_FP && next.rn == ARM64_FP &&
	       next.rm == insn->rm;
}

enum stack_switch arch__find_stack_switch(struct code_span code)
{
	enum stack_switch found = SWITCH_NONE;

	for (size_t at = -code.addr % A64_SIZE; at + A64_SIZE <= code.size; at += A64_SIZE) {
		u32 word = a64__word(code.bytes + at);
		struct a64 insn;

		/* "mov sp, REG" or "add sp, sp, REG". The segment may hold constants too. */
		if ((word & 0xfffffc1f) != 0x9100001f && (word & 0xffe0ffff) != 0x8b2063ff)
			continue;
		insn = a64__decode(word, code.addr + at);
		if (shifts_frame(code, at, &insn))
			return SWITCH_SEEN;
		if (insn.rn == ARM64_SP || insn.rn == ARM64_FP)
			continue;
		if (saves_sp_before(code, at) && leaves_on_new_stack(code, at))
			return SWITCH_SEEN;
		found = SWITCH_POSSIBLE;
	}
	return found;
}
