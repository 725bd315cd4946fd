// SPDX-License-Identifier: GPL-2.0-only
/* The thread pointer is tpidr_el0. The C library's own data is below it, and variables above. */
#include "arch/tls.h"

#include "arch/arm64/code/a64.h"

#define MAX_INSNS 12
#define MRS_TPIDR_EL0 0xd53bd040U /* to x0 */

const char *arch__thread_pointer_member(void)
{
	return "thread.uw.tp_value";
}

bool arch__thread_pointer_may_be_stale(void)
{
	return true;
}

static struct tls_sum of_register(const struct tls_sum *regs, int reg)
{
	return reg >= 0 && reg < ARM64_SP ? regs[reg] : (struct tls_sum){ 0 };
}

static bool is_constant(struct tls_sum sum)
{
	return sum.is_known && !sum.has_thread_pointer && !sum.place.slot;
}

/* What INSN leaves in its `rd`. A static link turns the load from the GOT into a movz and a movk.
 */
static struct tls_sum result_of(const struct tls_sum *regs, const struct a64 *insn)
{
	struct tls_sum first = of_register(regs, insn->op == A64_MOVE_KEEP ? insn->rd : insn->rn);
	u64 number = first.place.offset;

	if ((insn->word & ~31U) == MRS_TPIDR_EL0)
		return (struct tls_sum){ .is_known = true, .has_thread_pointer = true };
	if (insn->op == A64_ADRP || insn->op == A64_MOVE_IMM)
		return tls_sum__constant(insn->op == A64_ADRP ? (s64)insn->target : insn->imm);
	if (insn->size != sizeof(u64))
		return (struct tls_sum){ 0 };
	if (insn->op == A64_ADD_IMM || insn->op == A64_MOVE)
		return tls_sum__add(first, tls_sum__constant(insn->imm));
	if (insn->op == A64_ADD_REG && insn->rm_size == sizeof(u64) && !insn->shift)
		return tls_sum__add(first, of_register(regs, insn->rm));
	if (insn->op == A64_MOVE_KEEP && is_constant(first))
		return tls_sum__constant((s64)((number & ~(0xffffULL << insn->shift)) |
					       (u64)insn->imm << insn->shift));
	return (struct tls_sum){ .is_known = insn->op == A64_LOAD && a64__has_plain_address(insn) &&
					     is_constant(first),
				 .place.slot = number + insn->imm };
}

bool arch__decode_tls_getter(struct code_span code, struct tls_place *place)
{
	struct tls_sum regs[ARCH_NR_GENERAL_REGS] = { 0 };
	struct a64 insn;

	for (size_t i = 0; i < MAX_INSNS && a64__decode_at(code, i * A64_SIZE, &insn); i++) {
		struct tls_sum result = result_of(regs, &insn);

		if (insn.op == A64_RETURN) {
			*place = regs[ARM64_X0].place;
			return regs[ARM64_X0].is_known && regs[ARM64_X0].has_thread_pointer;
		}
		if (a64__ends_flow(&insn) || insn.op == A64_CALL || insn.op == A64_BRANCH)
			break;
		for (int reg = 0; reg < ARCH_NR_GENERAL_REGS; reg++) {
			if (regmask__has(insn.writes, reg))
				regs[reg] = reg == insn.rd ? result : (struct tls_sum){ 0 };
		}
	}
	return false;
}
