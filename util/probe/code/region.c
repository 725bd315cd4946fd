// SPDX-License-Identifier: GPL-2.0-only
/*
 * DWARF says which instructions came from an inlined instance, but not when a call of it begins or
 * ends. Arithmetic and loads prove nothing, since the optimiser moves them freely between caller
 * and callee. Calls, stores and conditional branches are pinned: they keep their order. So each
 * pinned instruction of the instance shows that a call is in progress, and a call that the caller
 * makes shows that none is.
 *
 * That gives a forward data-flow problem, whose values are sets of enum path_state. It is solved
 * only for the instance and for the code that leads to it, back to the caller's nearest call or for
 * a fixed distance. So the work for one instance does not grow with the function that holds it.
 */
#include "probe/code/region.h"

#include "base/search.h"

#define MAX_DISTANCE 96

struct region_node *region__node(const struct region *region, u32 insn)
{
	u32 slot = insn == FLOW_NOWHERE ? 0 : region->body->slots[insn];

	return slot ? &region->nodes.v[slot - 1] : NULL;
}

static struct region_node *add_node(struct region *region, u32 insn, u16 distance)
{
	if (!region->body->slots[insn]) {
		array__add(&region->nodes, { .insn = insn, .distance = distance });
		region->body->slots[insn] = region->nodes.nr;
	}
	return region__node(region, insn);
}

/* The instruction before that NUMBER, if no other leads to it; or FLOW_NOWHERE. */
static u32 straight_before(const struct flow *flow, u32 number)
{
	const struct flow_insn *insn = &flow->insns.v[number];

	return number && insn->nr_ways_in == 1 && insn[-1].next == number ? number - 1 :
									    FLOW_NOWHERE;
}

/*
 * LLVM credits the branch of "if (f())" to the caller, and the comparison before it to f. A branch
 * that tests a register may instead be the caller's own, with a comparison hoisted above it.
 */
static bool tests_own_result(const struct region *region, const struct region_node *node)
{
	const struct flow *flow = body__flow(region->body);
	u32 at = straight_before(flow, node->insn);
	const struct region_node *last = region__node(region, at);
	regmask_t tested;

	if (region->has_stmts || !last || last->role != ROLE_OWN)
		return false;
	tested = body__writes(region->body, node->insn).read_regs;
	while (tested && at != FLOW_NOWHERE && flow->insns.v[at].kind != INSN_CALL &&
	       !(body__writes(region->body, at).regs & tested))
		at = straight_before(flow, at);
	last = region__node(region, at);
	return last && last->is_member;
}

static void assign_role(struct region *region, struct region_node *node)
{
	const struct flow *flow = body__flow(region->body);
	const struct flow_insn *insn = &flow->insns.v[node->insn];
	const struct line_row *row = body__row_of(region->body, insn->addr);
	bool branches = insn->kind == INSN_BRANCH || insn->is_indirect;

	node->row = row && row->line ? row : NULL;
	if (node->is_member)
		node->effect = branches ? INSN_BRANCH : body__effect(region->body, node->insn);
	if (!body__is_optimized(region->body) && node->is_member)
		node->role = ROLE_PINNED;
	else if (branches && (!node->is_member || !node->row) && tests_own_result(region, node))
		node->role = ROLE_PINNED;
	else if (node->is_member && node->row && flow_insn__is_tail_call(insn))
		node->role = ROLE_PINNED;
	else if (!node->row || (insn->kind == INSN_JUMP && !branches) ||
		 flow__is_padding(flow, node->insn))
		node->role = ROLE_NEUTRAL;
	else if (node->is_member)
		node->role = node->effect ? ROLE_PINNED : ROLE_OWN;
	else if (insn->kind == INSN_CALL)
		node->role = ROLE_FOREIGN_CALL;
	else
		node->role = branches ? ROLE_FOREIGN_BRANCH : ROLE_FOREIGN;
}

/* An instance that has no pinned instruction is judged by its other instructions. */
static void assign_member_roles(struct region *region)
{
	bool has_pinned = false;

	array__for_each(node, &region->nodes) {
		assign_role(region, node);
		has_pinned |= node->role == ROLE_PINNED;
	}
	array__for_each(node, &region->nodes) {
		if (!has_pinned && !region->has_stmts && node->role == ROLE_OWN)
			node->role = ROLE_PINNED;
	}
}

static void find_last_line(struct region *region)
{
	const struct line_row *first = NULL;
	u32 last_line = 0;

	array__for_each(node, &region->nodes) {
		if (!first && node->is_member && node->role == ROLE_PINNED)
			first = node->row;
	}
	array__for_each(node, &region->nodes) {
		if (first && node->is_member && node->row && node->row->file == first->file)
			last_line = max(last_line, node->row->line);
	}
	array__for_each(node, &region->nodes)
		node->is_last_line = first && node->is_member && node->row &&
				     node->row->file == first->file && last_line > first->line &&
				     node->row->line == last_line;
}

static int compare_nodes(const void *a, const void *b)
{
	return compare(((const struct region_node *)a)->insn,
		       ((const struct region_node *)b)->insn);
}

static void sort_nodes(struct region *region)
{
	array__sort(&region->nodes, compare_nodes);
	for (size_t i = 0; i < region->nodes.nr; i++)
		region->body->slots[region->nodes.v[i].insn] = i + 1;
}

static void add_members(struct region *region, const struct addr_ranges *ranges,
			const struct line_rows *stmts)
{
	const struct flow *flow = body__flow(region->body);

	array__for_each(range, ranges) {
		for (u32 i = flow__find(flow, range->start);
		     i < flow->insns.nr && flow->insns.v[i].addr < range->end; i++) {
			u32 next = flow->insns.v[i].next;

			add_node(region, i, 0)->is_member = true;
			if (next != FLOW_NOWHERE && flow->insns.v[next].kind == INSN_BRANCH)
				add_node(region, next, 0);
		}
	}
	array__for_each(stmt, stmts) {
		u32 insn = flow__find(flow, stmt->addr);

		if (insn != FLOW_NOWHERE)
			add_node(region, insn, 0)->has_stmt = true;
	}
	sort_nodes(region);
}

static void add_approaches(struct region *region)
{
	const struct graph *graph = body__graph(region->body);

	for (size_t i = 0; i < region->nodes.nr; i++) {
		struct region_node node = region->nodes.v[i];

		if (node.distance == MAX_DISTANCE ||
		    (node.role == ROLE_FOREIGN_CALL && node.distance))
			continue;
		graph__for_each_edge_to(edge, graph, node.insn) {
			if (!region__node(region, edge->from))
				assign_role(region,
					    add_node(region, edge->from, node.distance + 1));
		}
	}
	sort_nodes(region);
}

static void note_other_stmts(struct region *region, const struct line_rows *all)
{
	const struct flow_insn *insns = body__flow(region->body)->insns.v;

	array__for_each(node, &region->nodes) {
		u64 addr = insns[node->insn].addr;
		size_t at = array__partition(all, row, row->addr < addr);

		node->has_other_stmt = !node->has_stmt && at < all->nr && all->v[at].addr == addr;
	}
}

static u8 replace(u8 state, u8 old, u8 new)
{
	return state & old ? (state & ~old) | new : state;
}

static u8 state_after(const struct region_node *node)
{
	u8 state = node->has_stmt       ? PATH_PASSED_STMT | PATH_OPENED :
		   node->has_other_stmt ? PATH_PASSED_STMT | PATH_INSIDE :
					  node->before;

	if (node->role != ROLE_NEUTRAL)
		state &= ~PATH_PASSED_STMT;
	switch (node->role) {
	case ROLE_PINNED:
		return node->is_last_line ? PATH_LATE : PATH_INSIDE;
	case ROLE_OWN:
		return node->is_last_line ? replace(state, PATH_INSIDE, PATH_LATE) : state;
	case ROLE_FOREIGN:
		return replace(state, PATH_INSIDE, PATH_LATE);
	case ROLE_FOREIGN_BRANCH:
		return replace(state, PATH_INSIDE | PATH_LATE, PATH_AWAY);
	case ROLE_FOREIGN_CALL:
		return node->has_stmt ? PATH_OPENED : PATH_OUTSIDE;
	default:
		return state;
	}
}

u8 region__state_after(const struct region *region, u32 insn)
{
	const struct region_node *node = region__node(region, insn);

	return node ? node->after : PATH_OUTSIDE;
}

/*
 * An instruction without predecessors is the target of a computed jump, or a landing pad. If the
 * instance has such a jump, or a call that may throw, control is taken to come from there.
 */
static u8 state_of_orphan(const struct region *region, const struct region_node *orphan)
{
	const struct graph *graph = body__graph(region->body);
	const struct flow_insn *insns = body__flow(region->body)->insns.v;

	if (insns[orphan->insn].is_nop || insns[orphan->insn].kind == INSN_TRAP)
		return 0;
	array__for_each(jump, &graph->blind_jumps) {
		const struct region_node *node = region__node(region, *jump);

		if (node && node->is_member)
			return PATH_INSIDE;
	}
	array__for_each(node, &region->nodes) {
		if (!graph->blind_jumps.nr && node->is_member &&
		    insns[node->insn].kind == INSN_CALL && node->insn < orphan->insn)
			return PATH_INSIDE;
	}
	return region->has_stmts && !graph->blind_jumps.nr ? 0 : PATH_OUTSIDE;
}

static void solve(struct region *region)
{
	const struct graph *graph = body__graph(region->body);
	bool has_changed = true;

	array__for_each(node, &region->nodes) {
		if (node->insn == body__flow(region->body)->entry)
			node->before = PATH_OUTSIDE;
		else if (!graph__nr_edges_to(graph, node->insn))
			node->before = state_of_orphan(region, node);
	}
	while (has_changed) {
		has_changed = false;
		array__for_each(node, &region->nodes) {
			u8 old = node->after;

			graph__for_each_edge_to(edge, graph, node->insn)
				node->before |= region__state_after(region, edge->from);
			node->after = state_after(node);
			has_changed |= node->after != old;
		}
	}
}

void region__init(struct region *region, struct body *body, const struct addr_ranges *ranges,
		  const struct line_rows *stmts, const struct line_rows *all_stmts)
{
	*region = (struct region){ .body = body, .has_stmts = stmts->nr };
	if (!body__flow(body)->insns.nr)
		return;
	body__graph(body);
	add_members(region, ranges, stmts);
	assign_member_roles(region);
	find_last_line(region);
	add_approaches(region);
	note_other_stmts(region, all_stmts);
	solve(region);
}

void region__release(struct region *region)
{
	array__for_each(node, &region->nodes)
		region->body->slots[node->insn] = 0;
	array__release(&region->nodes);
}

u32 region__visit_before(struct region *region, const struct region_node *to,
			 enum insn_role last_role)
{
	const struct graph *graph = body__graph(region->body);
	__autoarray ARRAY(u32) pending = { 0 };
	u32 visit = ++region->nr_visits;

	array__add(&pending, to->insn);
	while (pending.nr) {
		u32 insn = pending.v[--pending.nr];

		graph__for_each_edge_to(edge, graph, insn) {
			struct region_node *node = region__node(region, edge->from);

			if (!node || node->visit == visit || node->role > last_role)
				continue;
			node->visit = visit;
			array__add(&pending, node->insn);
		}
	}
	return visit;
}
