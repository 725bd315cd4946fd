// SPDX-License-Identifier: GPL-2.0-only
/*
 * A spot that has moved still asks DWARF about its old address. What the instruction in between
 * writes differs between the two, and is noted so that no fetch uses it.
 */
#include "probe/dwarf-shift.h"

#include "probe/dwarf-patched.h"

#define MAX_PADDING_INSNS 8

static bool can_probe(struct debuginfo *info, u64 addr)
{
	size_t size;
	const u8 *code = info->source.is_kernel ? NULL : debuginfo__code(info, addr, &size);
	struct insn insn;

	if (info->source.is_kernel)
		return !debuginfo__is_patched(info, addr);
	return !code || !arch__decode_insn(code, size, addr, &insn) || !insn.no_uprobe;
}

static void add_moved(struct body *body, const struct spot *spot, u32 to, u32 skipped,
		      struct spots *spots)
{
	const struct flow_insn *insns = body__flow(body)->insns.v;
	struct spot moved = *spot;
	const u8 *code;
	size_t size;

	moved.addr = insns[to].addr;
	code = debuginfo__code(body->info, insns[skipped].addr, &size);
	if (insns[skipped].kind == INSN_PLAIN && !insns[skipped].is_nop)
		arch__insn_writes(code, size, &moved.scope.skipped);
	/* Once it has run, the register that it stored tells nothing new. */
	if (to != skipped)
		moved.scope.skipped.from_reg = -1;
	array__add(spots, moved);
}

/* Each way to AT must end with an instruction that can lead nowhere else. */
static bool move_back(struct body *body, const struct spot *spot, u32 at, const bool *loop,
		      int depth, struct spots *spots)
{
	const struct flow *flow = body__flow(body);
	size_t before = spots->nr;

	if (at == flow->entry || depth > MAX_PADDING_INSNS ||
	    debuginfo__is_patch_target(body->info, flow->insns.v[at].addr))
		return false;
	for (u32 i = 0; i < flow->insns.nr; i++) {
		const struct flow_insn *insn = &flow->insns.v[i];

		if ((insn->next != at && insn->target != at) ||
		    (loop && loop[i] &&
		     (insn->next == at ? insn->next_is_back : insn->target_is_back)))
			continue;
		if (insn->kind != INSN_PLAIN && insn->kind != INSN_JUMP)
			return false;
		if (debuginfo__is_patched(body->info, insn->addr))
			return false;
		if (can_probe(body->info, insn->addr))
			add_moved(body, spot, i, i, spots);
		else if (!insn->is_nop || !move_back(body, spot, i, NULL, depth + 1, spots))
			return false;
	}
	return spots->nr > before;
}

static bool move_on(struct body *body, const struct spot *spot, u32 at, struct spots *spots)
{
	const struct flow_insn *insns = body__flow(body)->insns.v;
	u32 next = insns[at].next;

	/* What the kernel patches may lead elsewhere. */
	if (body->info->source.is_kernel || insns[at].kind != INSN_PLAIN || next == FLOW_NOWHERE ||
	    insns[next].nr_ways_in != 1 || !can_probe(body->info, insns[next].addr))
		return false;
	add_moved(body, spot, next, at, spots);
	return true;
}

void body__add_spot(struct body *body, const struct spot *spot, const bool *loop,
		    struct spots *spots)
{
	size_t before = spots->nr;
	u32 at;

	if (!loop && can_probe(body->info, spot->addr)) {
		array__add(spots, *spot);
		return;
	}
	at = flow__find(body__flow(body), spot->addr);
	if (at != FLOW_NOWHERE && move_back(body, spot, at, loop, 0, spots))
		return;
	spots->nr = before;
	if (at != FLOW_NOWHERE && !loop && move_on(body, spot, at, spots))
		return;
	array__add(spots, *spot);
	if (loop)
		spots->v[before].doubt = "a loop leads back to its first instruction";
}
