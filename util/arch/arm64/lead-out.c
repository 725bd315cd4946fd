// SPDX-License-Identifier: GPL-2.0-only
/* Before a retaa there is nearly always "ldp x29, x30, [sp], #N" or "add sp, sp, #N". */
#include "arch/lead-out.h"

#include "arch/arm64/a64.h"

#define SCRATCH_REGS 0x7ffff /* x0 to x18 */

static void add_update(struct lead_out *lead_out, struct reg_update update)
{
	if (!regmask__has(lead_out->lost_regs, update.reg))
		return;
	lead_out->updates[lead_out->nr_updates++] = update;
	lead_out->lost_regs &= ~regmask__of(update.reg);
}

static void describe_pop(const struct a64 *insn, struct lead_out *lead_out)
{
	if (insn->size == sizeof(u64)) {
		add_update(lead_out, (struct reg_update){ insn->rd, ARM64_SP, insn->imm, true });
		add_update(lead_out, (struct reg_update){ insn->rd2, ARM64_SP,
							  insn->imm + insn->size, true });
	}
	add_update(lead_out, (struct reg_update){ ARM64_SP, ARM64_SP, insn->step, false });
}

bool arch__find_lead_out(struct code_span code, size_t at, struct lead_out *lead_out)
{
	struct insn probed;
	struct a64 insn;

	at -= A64_SIZE;
	if (!a64__decode_at(code, at, &insn) ||
	    !arch__decode_insn(code.bytes + at, A64_SIZE, code.addr + at, &probed) ||
	    probed.flow != INSN_PLAIN || probed.no_uprobe)
		return false;
	/* A store of the result to memory would come too late. */
	if (insn.stores)
		return false;
	*lead_out =
		(struct lead_out){ .size = A64_SIZE, .lost_regs = insn.writes & ~REGMASK_FLAGS };
	if (a64__has_plain_address(&insn) && insn.rn == ARM64_SP)
		describe_pop(&insn, lead_out);
	else if (insn.rd != ARM64_LR &&
		 (insn.op == A64_MOVE_IMM || ((insn.op == A64_ADD_IMM || insn.op == A64_MOVE) &&
					      insn.size == sizeof(u64) && regmask__of(insn.rn))))
		add_update(lead_out, (struct reg_update){ insn.rd, insn.rn, insn.imm, false });
	return !(lead_out->lost_regs & ~(regmask_t)SCRATCH_REGS);
}
