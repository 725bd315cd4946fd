// SPDX-License-Identifier: GPL-2.0-only
/*
 * A candidate that has moved still asks DWARF about its old address. What the instruction in
 * between writes differs between the two, and is noted so that no fetch uses it.
 */
#include "probe/source/nearby-insn.h"

#include "arch/hazards.h"
#include "probe/code/kernel-patch-sites.h"
#include "probe/doubt/doubt.h"

#define MAX_PADDING_INSNS 8

static bool is_in_exclusive(const struct body *body, u64 addr)
{
	array__for_each(range, &body->ranges) {
		struct code_span code = { .addr = range->start };

		if (addr < range->start || addr >= range->end)
			continue;
		code.bytes = debuginfo__code(body->info, code.addr, &code.size);
		return code.bytes && arch__is_in_exclusive(code, addr - code.addr);
	}
	return false;
}

static bool can_probe(const struct body *body, u64 addr)
{
	bool is_kernel = body->info->source.is_kernel;
	struct insn insn;

	if (is_kernel && kernel_patches__cover(body->info, addr))
		return false;
	if (!debuginfo__decode(body->info, addr, &insn))
		return true;
	return !(is_kernel ? insn.no_kprobe : insn.no_uprobe) && !is_in_exclusive(body, addr);
}

static void add_moved(struct body *body, const struct site_candidate *candidate, u32 to,
		      u32 skipped, struct site_candidates *candidates)
{
	const struct flow_insn *insns = body__flow(body)->insns.v;
	struct site_candidate moved = *candidate;

	moved.addr = insns[to].addr;
	if (insns[skipped].kind == INSN_PLAIN && !insns[skipped].is_nop)
		moved.scope.skipped = body__writes(body, skipped);
	/* Once it has run, the register that it stored tells nothing new. */
	for (u32 i = 0; to != skipped && i < moved.scope.skipped.nr_stores; i++)
		moved.scope.skipped.stores[i].from_reg = NO_REG;
	array__add(candidates, moved);
}

bool nearby_insn__can_move_before(struct body *body, u32 insn)
{
	return !kernel_patches__lead_to(body->info, body__flow(body)->insns.v[insn].addr);
}

bool nearby_insn__add_before(struct body *body, const struct site_candidate *candidate, u32 insn,
			     struct site_candidates *candidates)
{
	u64 addr = body__flow(body)->insns.v[insn].addr;

	if (!can_probe(body, addr))
		return false;
	if (candidate->scope.pc == addr)
		array__add(candidates, *candidate);
	else
		add_moved(body, candidate, insn, insn, candidates);
	return true;
}

/* Each way to AT must end with an instruction that can lead nowhere else. */
static bool move_back(struct body *body, const struct site_candidate *candidate, u32 at, int depth,
		      struct site_candidates *candidates)
{
	const struct graph *graph = body__graph(body);
	const struct flow *flow = body__flow(body);
	size_t before = candidates->nr;

	if (at == flow->entry || depth > MAX_PADDING_INSNS ||
	    !nearby_insn__can_move_before(body, at))
		return false;
	graph__for_each_edge_to(edge, graph, at) {
		const struct flow_insn *insn = &flow->insns.v[edge->from];

		if ((insn->kind != INSN_PLAIN && insn->kind != INSN_JUMP) || insn->is_indirect ||
		    kernel_patches__cover(body->info, insn->addr))
			return false;
		if (!nearby_insn__add_before(body, candidate, edge->from, candidates) &&
		    (!insn->is_nop ||
		     !move_back(body, candidate, edge->from, depth + 1, candidates)))
			return false;
	}
	return candidates->nr > before;
}

static bool move_on(struct body *body, const struct site_candidate *candidate, u32 at,
		    struct site_candidates *candidates)
{
	const struct flow_insn *insns = body__flow(body)->insns.v;
	u32 next = insns[at].next;

	/* What the kernel patches may lead elsewhere. */
	if (body->info->source.is_kernel || insns[at].kind != INSN_PLAIN || next == FLOW_NOWHERE ||
	    insns[next].nr_ways_in != 1 || !can_probe(body, insns[next].addr))
		return false;
	add_moved(body, candidate, next, at, candidates);
	return true;
}

static void add_probeable(struct body *body, const struct site_candidate *candidate,
			  struct site_candidates *candidates)
{
	size_t before = candidates->nr;
	u32 at;

	if (can_probe(body, candidate->addr)) {
		array__add(candidates, *candidate);
		return;
	}
	at = flow__find(body__flow(body), candidate->addr);
	if (at != FLOW_NOWHERE && move_back(body, candidate, at, 0, candidates))
		return;
	candidates->nr = before;
	if (at != FLOW_NOWHERE && move_on(body, candidate, at, candidates))
		return;
	array__add(candidates, *candidate);
}

void nearby_insn__add(struct body *body, const struct site_candidate *candidate,
		      struct site_candidates *candidates)
{
	struct site_candidate judged = *candidate;
	u64 twin = 0;

	if (candidates->nr && candidates->v[candidates->nr - 1].scope.instance.die.addr ==
				      candidate->scope.instance.die.addr)
		twin = candidates->v[candidates->nr - 1].scope.pc;
	judged.doubt = doubt__of_vector_loop(body, candidate->addr, twin) ?: judged.doubt;
	add_probeable(body, &judged, candidates);
}
