// SPDX-License-Identifier: GPL-2.0-only
/* Before a retaa there is nearly always "ldp x29, x30, [sp], #N" or "add sp, sp, #N". */
#include "arch/lead-out.h"

#include "arch/arm64/code/a64.h"

#define LAST_SCRATCH_REG 18

static void add_update(struct lead_out *lead_out, struct reg_update update)
{
	if (!regmask__has(lead_out->lost_regs, update.reg))
		return;
	lead_out->updates[lead_out->nr_updates++] = update;
	lead_out->lost_regs &= ~regmask__of(update.reg);
}

static void describe_pop(const struct a64 *insn, struct lead_out *lead_out)
{
	struct reg_update update = { insn->rd, ARM64_SP, NO_REG, 0, insn->imm, sizeof(u64), true };

	for (int i = 0; i < 2 && insn->size == sizeof(u64); i++) {
		add_update(lead_out, update);
		update.reg = insn->rd2;
		update.offset += insn->size;
	}
	add_update(lead_out, (struct reg_update){ ARM64_SP, ARM64_SP, NO_REG, 0, insn->step,
						  sizeof(u64), false });
}

/* The scheduler may put the last step of the result after the epilogue. */
static void describe_sum(const struct a64 *insn, struct lead_out *lead_out)
{
	struct reg_update update = {
		insn->rd, insn->rn, insn->rm, 0, insn->imm, insn->size, false
	};
	u32 rotation = a64__bits(insn->word, 16, 6);

	if ((insn->op == A64_ADD_REG || insn->op == A64_SUB_REG) && insn->rm_size >= insn->size) {
		update.scale = (s64)((insn->op == A64_ADD_REG ? 1ULL : -1ULL) << insn->shift);
	} else if (insn->op == A64_BITFIELD && a64__bits(insn->word, 29, 2) == 2 &&
		   a64__bits(insn->word, 10, 6) + 1 == rotation &&
		   rotation < 8U * insn->size) { /* lsl */
		update.from = NO_REG;
		update.index = insn->rn;
		update.scale = (s64)(1ULL << (8 * insn->size - rotation));
	} else if (insn->op != A64_MOVE_IMM && insn->op != A64_ADD_IMM &&
		   (insn->op != A64_MOVE || insn->rn >= ARM64_V0)) {
		return;
	}
	if (insn->rd == ARM64_SP ? insn->size == sizeof(u64) : insn->rd <= LAST_SCRATCH_REG)
		add_update(lead_out, update);
}

bool arch__find_lead_out(struct code_span code, size_t at, struct lead_out *lead_out)
{
	const regmask_t preserved = ~(regmask__of(LAST_SCRATCH_REG + 1) - 1) & ~REGMASK_FLAGS;
	struct insn probed;
	struct a64 insn;

	at -= A64_SIZE;
	if (!a64__decode_at(code, at, &insn) ||
	    !arch__decode_insn(code.bytes + at, A64_SIZE, code.addr + at, &probed) ||
	    probed.flow != INSN_PLAIN || probed.no_uprobe)
		return false;
	*lead_out = (struct lead_out){ .size = A64_SIZE,
				       .lost_regs = insn.writes & ~REGMASK_FLAGS,
				       .stores = insn.stores,
				       .changes_frame = insn.writes & preserved };
	if (a64__has_plain_address(&insn) && insn.rn == ARM64_SP)
		describe_pop(&insn, lead_out);
	else
		describe_sum(&insn, lead_out);
	return !(lead_out->lost_regs & preserved);
}
