// SPDX-License-Identifier: GPL-2.0-only
/*
 * A count is right if every path that starts a call passes one probe, and no other path passes any.
 * The region tells, for each instruction, the states of the paths that reach it:
 *
 *  - A pinned instruction that is reached from outside starts a call that no probe has seen, and
 *    gets a probe. Without is_stmt rows, that is how all the probes are found. With them, it makes
 *    up for the rows that gcc lost.
 *  - An is_stmt row that is reached straight from another, or by the instance's own loop, would
 *    count one call twice.
 *  - Where paths of both kinds meet at one instruction, the probe moves back onto the edges that
 *    need it. An edge can be probed only if its source leads nowhere else.
 *
 * What cannot be placed in this way gets a doubt.
 */
#include "probe/source/region-cut.h"

#include "base/search.h"
#include "probe/source/nearby-insn.h"

#define MAX_STEPS 32
#define MAX_STARTS 256
#define PATH_IN_CALL (PATH_AWAY | PATH_LATE | PATH_INSIDE | PATH_OPENED | PATH_PASSED_STMT)

#define DOUBT_SHARED_EDGE "a branch leads into it both when a call starts and when none does"
#define DOUBT_REPEATED \
	"the compiler has duplicated it or unrolled a loop around it, and marks no starts"
#define DOUBT_SPREAD "the compiler has spread it over several paths"
#define DOUBT_JOIN \
	"the line table starts it where paths join, which may be right for only one of them"

DEFINE_ARRAY(node_list, const struct region_node *);

struct proof {
	struct region *region;
	struct body *body;
	const struct flow_insn *insns;
	const struct graph *graph;
	const struct site_candidate *model;
	struct site_candidates *candidates;
	struct node_list firsts; /* the pinned instructions that calls are known to start with */
	const char *doubt;
};

static void doubt(struct proof *proof, const char *why)
{
	proof->doubt = proof->doubt ?: why;
}

static struct site_candidate candidate_at(const struct proof *proof, u32 insn, u32 view)
{
	struct site_candidate candidate = *proof->model;

	candidate.addr = candidate.scope.pc = proof->insns[insn].addr;
	candidate.scope.view = view;
	return candidate;
}

static struct region_node *only_predecessor(const struct proof *proof, u32 insn)
{
	if (graph__nr_edges_to(proof->graph, insn) != 1 || insn == body__flow(proof->body)->entry)
		return NULL;
	return region__node(proof->region,
			    proof->graph->edges.v[proof->graph->first_edge[insn]].from);
}

static bool has_one_successor(const struct flow_insn *insn)
{
	return insn->kind != INSN_BRANCH && !insn->is_indirect;
}

/* Which paths to an instruction are to be counted. */
struct path_filter {
	u8 states, others; /* of the paths to count, and of those not to */
	u32 loop;          /* if not 0, no path from a node with this `visit` is counted */
};

/* Probes the wanted ways to NODE. CANDIDATE is where the call's values are described. */
static bool probe_edges(struct proof *proof, const struct region_node *node,
			const struct path_filter *wanted, const struct site_candidate *candidate,
			int depth)
{
	if (depth == MAX_STEPS || node->insn == body__flow(proof->body)->entry ||
	    !nearby_insn__can_move_before(proof->body, node->insn))
		return false;
	graph__for_each_edge_to(edge, proof->graph, node->insn) {
		const struct region_node *from = region__node(proof->region, edge->from);
		const struct flow_insn *insn = &proof->insns[edge->from];
		u8 state = region__state_after(proof->region, edge->from);
		struct site_candidate own = candidate_at(proof, edge->from, LAST_VIEW);
		bool is_idle = insn->is_nop || insn->kind == INSN_JUMP;

		if (wanted->loop ? from && from->visit == wanted->loop : !(state & wanted->states))
			continue;
		if (!has_one_successor(insn))
			return false;
		if (insn->kind == INSN_CALL)
			doubt(proof, "its probe is on the call before it, which need not return");
		if (!(state & wanted->others) &&
		    nearby_insn__add_before(proof->body, insn->kind == INSN_CALL ? &own : candidate,
					    edge->from, proof->candidates))
			continue;
		if (!from || (from->role > ROLE_OWN && from->role != ROLE_FOREIGN) ||
		    !probe_edges(proof, from, wanted, is_idle ? candidate : &own, depth + 1))
			return false;
	}
	return true;
}

static bool try_edges(struct proof *proof, const struct region_node *node,
		      const struct path_filter *wanted, u32 view)
{
	struct site_candidate candidate = candidate_at(proof, node->insn, view);
	size_t before = proof->candidates->nr;

	if (probe_edges(proof, node, wanted, &candidate, 0) && proof->candidates->nr > before)
		return true;
	proof->candidates->nr = before;
	return false;
}

/* A global's address is made long before its use, and before the call's parameters are set. */
static bool only_makes_address(const struct proof *proof, const struct region_node *node)
{
	struct insn insn;

	return debuginfo__decode(proof->body->info, proof->insns[node->insn].addr, &insn) &&
	       insn.is_relative && !insn.reads_addr;
}

/* The top of the straight run that ends at NODE, and in *FIRST the instance's first code in it. */
static const struct region_node *top_of_run(const struct proof *proof,
					    const struct region_node *node,
					    const struct region_node **first)
{
	const struct region_node *last;
	bool has_other_effect = false;

	*first = node;
	for (int i = 0; i < MAX_STARTS && (last = only_predecessor(proof, node->insn)); i++) {
		if (last->role == ROLE_PINNED || last->role > ROLE_FOREIGN ||
		    !has_one_successor(&proof->insns[last->insn]) ||
		    proof->insns[last->insn].kind == INSN_CALL)
			break;
		node = last;
		/* A parameter may point to what the caller stores. */
		has_other_effect |=
			!node->is_member && (body__effect(proof->body, node->insn) ||
					     body__stores_to_variable(proof->body, node->insn));
		if (node->role == ROLE_OWN && !has_other_effect && !only_makes_address(proof, node))
			*first = node;
	}
	return node;
}

/*
 * An instruction may be hoisted above the point where its call's parameters are bound, and DWARF
 * then still gives those of the call before. This passes over such ones, from FIRST up to PINNED.
 */
static u32 first_with_parameters(const struct proof *proof, u32 top, u32 first, u32 pinned)
{
	Dwarf_Die die = proof->model->scope.instance.die;
	u64 bound = 0;

	if (proof->region->has_stmts || top > first || first > pinned)
		return first;
	die__for_each_child(child, &die) {
		struct addr_range place;

		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		place = die__listed_range(&child, proof->insns[first].addr);
		if (place.start < proof->insns[top].addr && place.end <= proof->insns[pinned].addr)
			bound = max(bound, place.end);
	}
	for (u32 at = first; at != FLOW_NOWHERE && at <= pinned; at = proof->insns[at].next) {
		if (proof->insns[at].addr >= bound && region__node(proof->region, at) &&
		    region__node(proof->region, at)->is_member)
			return at;
	}
	return first;
}

static void probe_pinned(struct proof *proof, const struct region_node *pinned, u8 states)
{
	const struct region_node *first, *top = top_of_run(proof, pinned, &first);
	struct path_filter wanted = { .states = states, .others = PATH_IN_CALL & ~states };
	struct site_candidate candidate = candidate_at(
		proof, first_with_parameters(proof, top->insn, first->insn, pinned->insn),
		LAST_VIEW);

	if (pinned->before & wanted.others) {
		if (try_edges(proof, top, &wanted, LAST_VIEW))
			return;
		doubt(proof, DOUBT_SHARED_EDGE);
		if (proof->region->has_stmts)
			return;
	}
	nearby_insn__add(proof->body, &candidate, proof->candidates);
}

/* Two calls of one function inside the instance have the same lines, but each has its own DIE. */
static const void *innermost_call(const struct proof *proof, const struct region_node *node)
{
	const void *call = NULL;
	DIE_WALK(walk, &proof->model->scope.instance.die);

	die_walk__for_each(die, &walk) {
		walk.skip_children = !die__covers(die, proof->insns[node->insn].addr);
		if (!walk.skip_children && dwarf_tag(die) == DW_TAG_inlined_subroutine)
			call = die->addr;
	}
	return call;
}

/* Whether NODE is one of `firsts`, or a duplicate that the compiler made of one. */
static bool is_like_first(const struct proof *proof, const struct region_node *node)
{
	array__for_each(first, &proof->firsts) {
		if (*first == node ||
		    (line_row__same_place((*first)->row, node->row) &&
		     (*first)->effect == node->effect &&
		     innermost_call(proof, *first) == innermost_call(proof, node)))
			return true;
	}
	return false;
}

static void find_firsts(struct proof *proof, u8 state)
{
	array__for_each(node, &proof->region->nodes) {
		if (node->role == ROLE_PINNED && proof->firsts.nr < MAX_STARTS &&
		    (node->has_stmt || (node->before & state)))
			array__add(&proof->firsts, node);
	}
}

static bool is_on_cycle(struct proof *proof, const struct region_node *node,
			enum insn_role last_role)
{
	u32 visit = region__visit_before(proof->region, node, last_role);

	return node->visit == visit;
}

/*
 * The pinned instruction that NODE runs straight on to, and which so sees each of its runs; or
 * NULL.
 */
static const struct region_node *next_pinned(const struct proof *proof,
					     const struct region_node *node)
{
	for (int i = 0; i < 2 * MAX_STEPS && node && node->role != ROLE_PINNED; i++) {
		const struct flow_insn *insn = &proof->insns[node->insn];

		if (!has_one_successor(insn))
			return NULL;
		node = region__node(proof->region,
				    insn->kind == INSN_JUMP ? insn->target : insn->next);
	}
	return node;
}

/*
 * The states in which a call starts at FIRST. Its call or store may come again with no branch in
 * between, if the caller's loop was unrolled. On a cycle, it is the instance's own loop.
 */
static u8 starting_states(struct proof *proof, const struct region_node *first)
{
	bool is_next_iteration = (first->before & PATH_LATE) && first->effect &&
				 first->effect != INSN_BRANCH && body__is_optimized(proof->body) &&
				 !is_on_cycle(proof, first, ROLE_FOREIGN);

	return PATH_OUTSIDE | PATH_AWAY | (is_next_iteration ? PATH_LATE : 0);
}

static void place_without_stmts(struct proof *proof)
{
	bool is_optimized = body__is_optimized(proof->body);
	size_t nr_starts = 0;

	find_firsts(proof, PATH_OUTSIDE);
	array__for_each(node, &proof->region->nodes) {
		u8 states;

		if (node->role == ROLE_OWN && (node->before & PATH_OUTSIDE) &&
		    !next_pinned(proof, node))
			doubt(proof, DOUBT_SPREAD);
		if (node->role != ROLE_PINNED)
			continue;
		if (!(node->before & PATH_OUTSIDE) && !is_like_first(proof, node)) {
			if ((node->before & PATH_AWAY) && is_optimized)
				doubt(proof, DOUBT_SPREAD);
			continue;
		}
		states = starting_states(proof, node);
		if (!(node->before & states))
			continue;
		probe_pinned(proof, node, states);
		if (nr_starts++ && is_optimized)
			doubt(proof, DOUBT_REPEATED);
	}
}

/* Moves the is_stmt row at NODE back onto the edges whose paths have not just passed another. */
static bool avoid_second_stmt(struct proof *proof, const struct region_node *node,
			      const struct site_candidate *candidate)
{
	size_t before = proof->candidates->nr;

	graph__for_each_edge_to(edge, proof->graph, node->insn) {
		const struct flow_insn *from = &proof->insns[edge->from];

		if (region__state_after(proof->region, edge->from) & PATH_PASSED_STMT)
			continue;
		if (!has_one_successor(from) || from->kind == INSN_CALL ||
		    !nearby_insn__add_before(proof->body, candidate, edge->from,
					     proof->candidates)) {
			proof->candidates->nr = before;
			return false;
		}
	}
	return true;
}

/* Whether every path through NODE goes on to a call or store of the instance. */
static bool leads_to_effect(const struct proof *proof, const struct region_node *node)
{
	const struct region_node *pinned = next_pinned(proof, node);

	return pinned && pinned->effect && pinned->effect != INSN_BRANCH;
}

/*
 * An is_stmt row takes no space. One at the end of a block has the address of the next block, and
 * so seems to lie on the other paths to that block too.
 */
static void place_stmt(struct proof *proof, const struct line_row *stmt, bool is_only)
{
	const struct flow *flow = body__flow(proof->body);
	const struct region_node *node = region__node(proof->region, flow__find(flow, stmt->addr));
	struct site_candidate candidate = *proof->model;

	candidate.addr = candidate.scope.pc = stmt->addr;
	candidate.scope.view = stmt->view;
	if (!node ||
	    graph__nr_edges_to(proof->graph, node->insn) + (node->insn == flow->entry) < 2) {
		nearby_insn__add(proof->body, &candidate, proof->candidates);
		return;
	}
	if (node->is_member && is_on_cycle(proof, node, ROLE_PINNED)) {
		struct path_filter entries = { .loop = node->visit };
		bool is_moved = try_edges(proof, node, &entries, stmt->view);

		/*
		 * Another is_stmt row may be the first iteration of a loop that is the caller's
		 * after all.
		 */
		if (!is_moved || !is_only)
			doubt(proof, "a loop leads back to its first instruction");
		if (is_moved)
			return;
	} else if (node->before & PATH_PASSED_STMT) {
		if (avoid_second_stmt(proof, node, &candidate))
			return;
		doubt(proof, DOUBT_JOIN);
	} else if ((node->before & (PATH_INSIDE | PATH_LATE | PATH_OPENED)) ||
		   (!node->is_member && !leads_to_effect(proof, node))) {
		doubt(proof, DOUBT_JOIN);
	}
	nearby_insn__add(proof->body, &candidate, proof->candidates);
}

/* Whether NODE runs on into an is_stmt row, above which the compiler has moved it. */
static bool precedes_stmt(struct proof *proof, const struct region_node *node)
{
	size_t nr = 0;

	array__for_each(stmt, &proof->region->nodes) {
		u32 visit;

		if ((!stmt->has_stmt && !stmt->has_other_stmt) || nr++ >= MAX_STEPS)
			continue;
		visit = region__visit_before(proof->region, stmt, ROLE_FOREIGN);
		if (node->visit == visit)
			return true;
	}
	return false;
}

/*
 * A path to the first pinned instruction is a call whose is_stmt row gcc has lost. A path to a
 * later one is such a call too, if its first test was folded away. But it may also be other code
 * that ends alike and was merged with the instance's, so no probe is certain to be right.
 */
static void add_lost_start(struct proof *proof, const struct region_node *pinned)
{
	bool is_first = pinned->role == ROLE_PINNED && is_like_first(proof, pinned);

	if (precedes_stmt(proof, pinned))
		return;
	if (is_first && (pinned->before & PATH_OUTSIDE))
		probe_pinned(proof, pinned, PATH_OUTSIDE);
	if (!is_first || pinned->before != PATH_OUTSIDE)
		doubt(proof,
		      "a path enters it without passing any start that the line table gives");
}

/*
 * gcc moves an instruction away from its statement's is_stmt row, but never the is_stmt row itself.
 */
static bool starts_statement(const struct proof *proof, const struct region_node *node)
{
	const struct line_rows *rows = body__rows(proof->body);
	u64 addr = proof->insns[node->insn].addr;

	for (size_t i = array__partition(rows, row, row->addr < addr);
	     i < rows->nr && rows->v[i].addr == addr; i++) {
		if (rows->v[i].is_stmt && body__is_of_line(proof->body, addr, &rows->v[i]))
			return true;
	}
	return false;
}

static bool is_reached_without_stmt(const struct proof *proof, const struct region_node *node)
{
	if (node->has_stmt || node->has_other_stmt)
		return false;
	if (node->role == ROLE_OWN)
		return node->before == PATH_OUTSIDE && starts_statement(proof, node);
	return node->role == ROLE_PINNED && (node->before & (PATH_OUTSIDE | PATH_AWAY));
}

static void place_with_stmts(struct proof *proof, const struct line_rows *stmts)
{
	array__for_each(stmt, stmts)
		place_stmt(proof, stmt, stmts->nr == 1);
	find_firsts(proof, PATH_OPENED);
	array__for_each(node, &proof->region->nodes) {
		if (is_reached_without_stmt(proof, node))
			add_lost_start(proof, node);
	}
}

void region_cut__add_starts(struct region *region, const struct line_rows *stmts,
			    const struct site_candidate *model, struct site_candidates *candidates)
{
	struct proof proof = { .region = region,
			       .body = region->body,
			       .insns = body__flow(region->body)->insns.v,
			       .graph = body__graph(region->body),
			       .model = model,
			       .candidates = candidates };
	size_t before = candidates->nr;

	if (region->has_stmts)
		place_with_stmts(&proof, stmts);
	else
		place_without_stmts(&proof);
	if (candidates->nr == before && !region->has_stmts) {
		doubt(&proof, "the compiler has left it no code of its own that shows a call");
		nearby_insn__add(proof.body, model, candidates);
	}
	for (size_t i = before; i < candidates->nr; i++)
		candidates->v[i].doubt = candidates->v[i].doubt ?: proof.doubt;
	array__release(&proof.firsts);
}
