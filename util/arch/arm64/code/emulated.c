// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel simulates only branches, adr and adrp. Most functions save registers before their
 * first such instruction, so a lead-in may also store to the stack space that it has just taken.
 */
#include "arch/emulated.h"

#include "arch/arm64/code/a64.h"

#define MAX_INSNS 24
/* Past this, a store may be there to fault: it probes the stack. */
#define MAX_FRAME_SIZE 4096
/* It makes the paciasp that follows sign with its own address, so that must run in place. */
#define PACM 0xd50324ff

bool arch__is_emulated(const u8 *code, size_t size)
{
	struct insn insn;

	return arch__decode_insn(code, size, A64_PAGE_SIZE, &insn) && !insn.no_uprobe &&
	       (insn.flow != INSN_PLAIN || insn.is_relative);
}

bool arch__kernel_sees_entry(const u8 *code __maybe_unused, size_t size __maybe_unused)
{
	return false;
}

static bool stores_to_new_frame(const struct a64 *insn, const struct lead_in *lead_in)
{
	struct lead_in_value sp = lead_in->regs[ARM64_SP];
	s64 start = sp.offset + insn->imm;

	return a64__has_plain_address(insn) && insn->rn == ARM64_SP && sp.origin == ARM64_SP &&
	       start >= -MAX_FRAME_SIZE && start + a64__access_size(insn) <= 0;
}

/* Whether it cannot fault, short of a stack overflow, and leaves the caller's memory alone. */
static bool is_harmless(const struct a64 *insn, const struct lead_in *lead_in)
{
	switch (insn->op) {
	case A64_COMPUTE:
	case A64_ADD_IMM:
	case A64_ADD_REG:
	case A64_SUB_REG:
	case A64_AND_IMM:
	case A64_AND_REG:
	case A64_MOVE:
	case A64_MOVE_IMM:
	case A64_MOVE_KEEP:
	case A64_BITFIELD:
	case A64_NOP:
	case A64_SIGN:
		return true;
	case A64_BTI:
		/* A later landing pad is the target of an indirect jump. */
		return !lead_in->size;
	case A64_MRS:
		return (insn->word & ~0x1fU) == 0xd53bd040; /* tpidr_el0 */
	case A64_STORE:
		return stores_to_new_frame(insn, lead_in);
	default:
		return false;
	}
}

static void take_insn(const struct a64 *insn, struct lead_in *lead_in)
{
	bool is_copy = (insn->op == A64_MOVE || insn->op == A64_ADD_IMM) &&
		       insn->size == sizeof(u64) && regmask__of(insn->rn);
	int to = insn->has_writeback ? insn->rn : insn->rd;
	struct lead_in_value result = { .origin = NO_REG };

	if (is_copy || insn->has_writeback) {
		result = lead_in->regs[insn->rn];
		result.offset += is_copy ? insn->imm : insn->step;
	}
	if (regmask__has(insn->writes, to))
		lead_in->regs[to] = result;
	if (insn->op != A64_NOP && insn->op != A64_BTI)
		lead_in->changed_regs |= insn->writes | REGMASK_FLAGS;
	lead_in->size += A64_SIZE;
}

bool arch__find_lead_in(struct code_span code, struct lead_in *lead_in)
{
	struct a64 insn;

	*lead_in = (struct lead_in){ 0 };
	for (int reg = 0; reg < ARCH_NR_GENERAL_REGS; reg++)
		lead_in->regs[reg].origin = reg;
	for (int i = 0; i <= MAX_INSNS && a64__decode_at(code, lead_in->size, &insn); i++) {
		if (arch__is_emulated(code.bytes + lead_in->size, A64_SIZE)) {
			lead_in->ends_at_call = insn.op == A64_CALL;
			return lead_in->size;
		}
		if (!is_harmless(&insn, lead_in))
			break;
		take_insn(&insn, lead_in);
	}
	return false;
}

/* After autiasp, x30 holds the same return address, but without its signature. */
static bool changes_nothing_visible(const struct a64 *insn)
{
	if (insn->word == PACM)
		return false;
	if (insn->op == A64_MSR)
		return (insn->word & ~0x3fU) == 0xd51b4400; /* fpcr, fpsr */
	return insn->op == A64_HINT || (insn->op == A64_LOAD && !insn->writes) ||
	       (insn->op == A64_AUTH && insn->rd == ARM64_LR);
}

u32 arch__detour_size(struct code_span code)
{
	struct insn insn;
	struct a64 raw;

	for (u32 at = 0; at < MAX_INSNS * A64_SIZE && a64__decode_at(code, at, &raw);
	     at += A64_SIZE) {
		arch__decode_insn(code.bytes + at, A64_SIZE, code.addr + at, &insn);
		if (!insn.no_uprobe)
			return at;
		if (!changes_nothing_visible(&raw))
			break;
	}
	return 0;
}
