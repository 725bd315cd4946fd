// SPDX-License-Identifier: GPL-2.0-only
#include "probe/code/cfg.h"

#include "arch/hazards.h"
#include "arch/jumps.h"
#include "base/search.h"

#define MAX_INSNS (1 << 20)

static int compare_ranges(const void *a, const void *b)
{
	return compare(((const struct addr_range *)a)->start,
		       ((const struct addr_range *)b)->start);
}

u32 flow__find(const struct flow *flow, u64 addr)
{
	size_t at = array__partition(&flow->insns, insn, insn->addr < addr);

	return at < flow->insns.nr && flow->insns.v[at].addr == addr ? at : FLOW_NOWHERE;
}

DEFINE_ARRAY(jump_targets, u64);

/*
 * Whether the jump INSN, at offset AT, is as good as going on to the next instruction. The retry of
 * an atomic operation is no loop of the source, and a linker's veneer comes straight back.
 */
static bool goes_nowhere(struct debuginfo *info, struct code_span code, size_t at,
			 const struct insn *insn)
{
	struct code_span stub = { .addr = insn->target };

	if (insn->flow == INSN_BRANCH)
		return arch__retries_exclusive(code, at);
	if (!insn->target || insn->target - code.addr < code.size)
		return false;
	stub.bytes = debuginfo__code(info, stub.addr, &stub.size);
	return arch__is_erratum_veneer(stub, code.addr + at + insn->size);
}

static bool decode_range(struct flow *flow, struct debuginfo *info, const struct addr_range *range,
			 struct jump_targets *targets)
{
	size_t size;
	const u8 *code = debuginfo__code(info, range->start, &size);
	const struct code_span span = { code, range->end - range->start, range->start };
	struct insn insn;

	if (!code || size < range->end - range->start)
		return false;
	for (u64 addr = range->start; addr < range->end; addr += insn.size) {
		bool goes_on, jumps;

		if (flow->insns.nr == MAX_INSNS ||
		    !arch__decode_insn(code + (addr - range->start), range->end - addr, addr,
				       &insn))
			return false;
		jumps = insn.flow == INSN_JUMP || insn.flow == INSN_BRANCH;
		/* It stays a branch, so that no probe is moved across it. */
		if (jumps && goes_nowhere(info, span, addr - range->start, &insn)) {
			insn.flow = INSN_BRANCH;
			jumps = false;
		}
		/* The kernel's WARN() is a trap that is returned from. */
		goes_on = insn.flow != INSN_JUMP && insn.flow != INSN_RETURN &&
			  (insn.flow != INSN_TRAP ||
			   (info->source.is_kernel && insn.is_kernel_warning));
		/* In a module, a jump to another section is still to be relocated. */
		if (info->is_relocatable && insn.target == addr + insn.size)
			insn.target = 1;
		array__add(targets, jumps ? insn.target : 0);
		array__add(&flow->insns,
			   { .addr = addr,
			     .next = goes_on && addr + insn.size < range->end ? flow->insns.nr + 1 :
										FLOW_NOWHERE,
			     .kind = insn.flow,
			     .is_nop = insn.is_nop,
			     .is_indirect = jumps && !insn.target && !insn.reads_addr });
	}
	return true;
}

/* A depth-first search: an edge to an instruction that is still being visited closes a loop. */
static void mark_loops(struct flow *flow, u32 start, u8 *edges_taken)
{
	enum {
		DONE = 4
	};
	__autoarray ARRAY(u32) path = { 0 };

	if (edges_taken[start])
		return;
	edges_taken[start] = 1;
	array__add(&path, start);
	while (path.nr) {
		u32 at = path.v[path.nr - 1];
		struct flow_insn *insn = &flow->insns.v[at];
		bool is_next = ++edges_taken[at] == 2;
		u32 to = is_next ? insn->next : insn->target;

		if (edges_taken[at] == DONE) {
			path.nr--;
		} else if (to != FLOW_NOWHERE && !edges_taken[to]) {
			edges_taken[to] = 1;
			array__add(&path, to);
		} else if (to != FLOW_NOWHERE && edges_taken[to] != DONE) {
			*(is_next ? &insn->next_is_back : &insn->target_is_back) = true;
		}
	}
}

static void link_insns(struct flow *flow, const struct jump_targets *targets)
{
	__autofree u8 *edges_taken = xzalloc(flow->insns.nr);

	for (size_t i = 0; i < targets->nr; i++) {
		struct flow_insn *insn = &flow->insns.v[i];

		insn->target = targets->v[i] ? flow__find(flow, targets->v[i]) : FLOW_NOWHERE;
		if (insn->target != FLOW_NOWHERE)
			flow->insns.v[insn->target].nr_ways_in++;
	}
	flow->insns.v[flow->entry].nr_ways_in++;
	for (size_t i = 0; i < flow->insns.nr; i++) {
		struct flow_insn *insn = &flow->insns.v[i];

		/* Padding that nothing leads to does not lead anywhere. */
		if (!insn->nr_ways_in && (insn->is_nop || insn->kind == INSN_TRAP))
			insn->next = FLOW_NOWHERE;
		else if (!insn->nr_ways_in)
			array__add(&flow->orphans, i);
		if (insn->next != FLOW_NOWHERE)
			flow->insns.v[insn->next].nr_ways_in++;
	}
	mark_loops(flow, flow->entry, edges_taken);
	array__for_each(orphan, &flow->orphans)
		mark_loops(flow, *orphan, edges_taken);
}

void flow__init(struct flow *flow, struct debuginfo *info, const struct addr_ranges *ranges,
		u64 entry)
{
	__autoarray struct addr_ranges sorted = { 0 };
	__autoarray struct jump_targets targets = { 0 };
	bool ok = true;

	*flow = (struct flow){ 0 };
	array__for_each(range, ranges)
		array__add(&sorted, *range);
	array__sort(&sorted, compare_ranges);
	array__for_each(range, &sorted)
		ok = ok && (range == sorted.v || range->start >= range[-1].end) &&
		     decode_range(flow, info, range, &targets);
	flow->entry = flow__find(flow, entry);
	if (ok && flow->entry != FLOW_NOWHERE)
		link_insns(flow, &targets);
	else
		flow__release(flow);
}

void flow__release(struct flow *flow)
{
	array__release(&flow->insns);
	array__release(&flow->orphans);
}

bool flow__may_stop_at(const struct flow *flow, u32 at)
{
	const struct flow_insn *insn = &flow->insns.v[at];

	/* What follows a call that does not return is padding, or is reached in another way. */
	if (insn->kind == INSN_CALL && insn->next != FLOW_NOWHERE)
		return flow->insns.v[insn->next].nr_ways_in > 1 || flow->insns.v[insn->next].is_nop;
	return insn->kind == INSN_TRAP;
}

bool flow__is_padding(const struct flow *flow, u32 at)
{
	while (at != FLOW_NOWHERE && flow->insns.v[at].is_nop) {
		at = flow->insns.v[at].next;
		if (at == FLOW_NOWHERE || flow->insns.v[at].nr_ways_in > 1)
			return true;
	}
	return false;
}

bool *flow__new_set(const struct flow *flow)
{
	return xcalloc(flow->insns.nr + 1, sizeof(bool));
}

bool *flow__insns_in(const struct flow *flow, const struct addr_ranges *ranges)
{
	bool *set = flow__new_set(flow);

	array__for_each(range, ranges)
		for (u32 i = flow__find(flow, range->start);
		     i < flow->insns.nr && flow->insns.v[i].addr < range->end; i++)
			set[i] = true;
	return set;
}

struct flow_walk {
	ARRAY(u32) pending;
	const bool *stops;
	bool *reached;
};

static void reach(struct flow_walk *walk, u32 insn)
{
	if (insn == FLOW_NOWHERE || walk->reached[insn])
		return;
	walk->reached[insn] = true;
	if (!walk->stops || !walk->stops[insn])
		array__add(&walk->pending, insn);
}

bool flow__walk(const struct flow *flow, u32 from, const bool *stops, bool follow_loops,
		bool *reached)
{
	struct flow_walk walk = { .stops = stops, .reached = reached };
	bool can_end = false, took_table = false;

	memset(reached, 0, flow->insns.nr);
	if (from == FLOW_NOWHERE)
		reach(&walk, flow->entry);
	else
		array__add(&walk.pending, from);
	while (walk.pending.nr) {
		const struct flow_insn *insn = &flow->insns.v[walk.pending.v[--walk.pending.nr]];

		if (follow_loops || !insn->next_is_back)
			reach(&walk, insn->next);
		if (follow_loops || !insn->target_is_back)
			reach(&walk, insn->target);
		can_end |= insn->kind == INSN_RETURN ||
			   (insn->kind == INSN_JUMP && insn->target == FLOW_NOWHERE) ||
			   (!follow_loops && (insn->next_is_back || insn->target_is_back));
		if (!insn->is_indirect || took_table)
			continue;
		took_table = true;
		array__for_each(orphan, &flow->orphans)
			if (follow_loops || from == FLOW_NOWHERE || *orphan > insn - flow->insns.v)
				reach(&walk, *orphan);
	}
	array__release(&walk.pending);
	return can_end;
}

bool flow__repeats_within(const struct flow *flow, const bool *members, u32 start)
{
	__autofree bool *stops = flow__new_set(flow), *reached = flow__new_set(flow);

	for (size_t i = 0; i < flow->insns.nr; i++)
		stops[i] = !members[i] && !flow->insns.v[i].is_nop;
	flow__walk(flow, start, stops, true, reached);
	return reached[start];
}

bool cfg__may_jump_to(struct debuginfo *info, const struct addr_ranges *ranges, u64 addr)
{
	array__for_each(range, ranges) {
		size_t size;
		const u8 *code = debuginfo__code(info, range->start, &size);

		if (code && arch__may_jump_to(code, min(size, range->end - range->start),
					      range->start, addr))
			return true;
	}
	return false;
}
