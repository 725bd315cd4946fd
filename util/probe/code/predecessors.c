// SPDX-License-Identifier: GPL-2.0-only
#include "probe/code/predecessors.h"

#include "arch/jumps.h"
#include "base/search.h"

#define MAX_INSNS_BEFORE_JUMP 12
#define MAX_INSN_SIZE 16
#define MAX_CALLEE_INSNS 200
#define MAX_EDGES (1 << 22)

static bool is_known_not_to_return(const char *name)
{
	static const char *const names[] = {
		"_Unwind_Resume", "__assert_fail", "__cxa_rethrow", "__cxa_throw",
		"__longjmp_chk",  "_exit",         "_longjmp",      "__stack_chk_fail",
		"abort",          "exit",          "longjmp",       "siglongjmp",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (streq(name, names[i]))
			return true;
	}
	return text__after(name, "_ZSt") && (strstr(name, "__throw_") || strstr(name, "terminate"));
}

/* Whether the function that the instruction at ADDR calls may return. */
static bool may_return(struct debuginfo *info, u64 addr)
{
	__autoarray struct addr_ranges ranges = { 0 };
	size_t nr_insns = 0;
	struct instance callee;
	struct insn insn;

	if (!debuginfo__decode(info, addr, &insn) || info->is_relocatable)
		return true;
	if (!insn.target || !debuginfo__function_at(info, insn.target, &callee))
		return !is_known_not_to_return(debuginfo__callee(info, addr));
	if (die__flag(&callee.die, DW_AT_noreturn))
		return false;
	/* The compiler also infers it, of a function that has no way out. */
	die__ranges(&callee.die, &ranges);
	array__for_each(range, &ranges) {
		for (addr = range->start; addr < range->end; addr += insn.size) {
			if (++nr_insns > MAX_CALLEE_INSNS ||
			    !debuginfo__decode(info, addr, &insn) || insn.flow == INSN_RETURN ||
			    ((insn.flow == INSN_JUMP || insn.flow == INSN_BRANCH) &&
			     !addr_ranges__contain(&ranges, insn.target)))
				return true;
		}
	}
	return false;
}

struct jump_table {
	struct table_layout layout;
	u32 jump;
};

DEFINE_ARRAY(jump_tables, struct jump_table);

static u32 table_target(struct debuginfo *info, const struct flow *flow,
			const struct table_layout *table, u64 slot)
{
	size_t size;
	const u8 *bytes = debuginfo__code(info, slot, &size);

	if (!bytes || size < table->entry_size)
		return FLOW_NOWHERE;
	return flow__find(flow, table_layout__target(table, bytes));
}

/* The part of the function that holds instruction AT. */
static struct code_span code_around(struct debuginfo *info, const struct flow *flow, u32 at)
{
	const struct flow_insn *insns = flow->insns.v;
	u32 first = at, last = at;
	struct code_span code;

	while (first && insns[first].addr - insns[first - 1].addr <= MAX_INSN_SIZE)
		first--;
	while (last + 1 < flow->insns.nr &&
	       insns[last + 1].addr - insns[last].addr <= MAX_INSN_SIZE)
		last++;
	code.addr = insns[first].addr;
	code.bytes = debuginfo__code(info, code.addr, &code.size);
	code.size = code.bytes ? min(code.size, insns[last].addr + MAX_INSN_SIZE - code.addr) : 0;
	return code;
}

static bool find_table(struct debuginfo *info, const struct flow *flow, u32 jump,
		       struct table_layout *table)
{
	const struct flow_insn *insns = flow->insns.v;
	struct code_span code = code_around(info, flow, jump);
	struct insn insn;
	u32 first = jump;

	while (first && jump - first < MAX_INSNS_BEFORE_JUMP && insns[first - 1].next == first)
		first--;
	if (insns[jump].addr - code.addr >= code.size ||
	    !arch__is_table_jump(code, insns[first].addr - code.addr, insns[jump].addr - code.addr,
				 table))
		return false;
	/* Whatever follows a table of small entries would pass for more of them. */
	if (table->entry_size < sizeof(u32) && !table->nr_entries)
		return false;
	if (table->addr || table->base)
		return table->addr && table_target(info, flow, table, table->addr) != FLOW_NOWHERE;
	for (u32 i = jump; i-- > first;) {
		if (!debuginfo__decode(info, insns[i].addr, &insn) || !insn.is_relative)
			continue;
		table->addr = insn.takes_addr;
		if (table_target(info, flow, table, table->addr) != FLOW_NOWHERE)
			return true;
	}
	return false;
}

static int compare_tables(const void *a, const void *b)
{
	return compare(((const struct jump_table *)a)->layout.addr,
		       ((const struct jump_table *)b)->layout.addr);
}

/* A table of unknown size ends at the next one, or with a slot that leads to no instruction here.
 */
static void add_table_edges(struct graph *graph, struct debuginfo *info, const struct flow *flow,
			    struct jump_tables *tables)
{
	array__sort(tables, compare_tables);
	array__for_each(table, tables) {
		const struct table_layout *layout = &table->layout;
		size_t next = array__partition(tables, other, other->layout.addr <= layout->addr);
		u64 end = next < tables->nr ? tables->v[next].layout.addr : UINT64_MAX;

		if (layout->nr_entries)
			end = layout->addr + (u64)layout->nr_entries * layout->entry_size;
		for (u64 slot = layout->addr; slot < end && graph->edges.nr < MAX_EDGES;
		     slot += layout->entry_size) {
			u32 to = table_target(info, flow, layout, slot);

			if (to == FLOW_NOWHERE)
				break;
			array__add(&graph->edges, { to, table->jump });
		}
	}
}

static int compare_edges(const void *left, const void *right)
{
	const struct graph_edge *a = left, *b = right;

	return compare(a->to, b->to) ?: compare(a->from, b->from);
}

static void index_edges(struct graph *graph, size_t nr_insns)
{
	size_t kept = 0;

	array__sort(&graph->edges, compare_edges);
	graph->first_edge = xcalloc(nr_insns + 1, sizeof(*graph->first_edge));
	array__for_each(edge, &graph->edges) {
		if (kept && !compare_edges(edge, &graph->edges.v[kept - 1]))
			continue;
		graph->first_edge[edge->to + 1]++;
		graph->edges.v[kept++] = *edge;
	}
	graph->edges.nr = kept;
	for (size_t i = 0; i < nr_insns; i++)
		graph->first_edge[i + 1] += graph->first_edge[i];
}

void graph__init(struct graph *graph, struct debuginfo *info, const struct flow *flow)
{
	__autoarray struct jump_tables tables = { 0 };
	bool is_dead = false;
	struct table_layout table;

	*graph = (struct graph){ 0 };
	for (u32 i = 0; i < flow->insns.nr; i++) {
		const struct flow_insn *insn = &flow->insns.v[i];

		/* The padding after a call that does not return is never reached. */
		if (insn->kind == INSN_CALL)
			is_dead = flow__may_stop_at(flow, i) && !may_return(info, insn->addr);
		else
			is_dead = is_dead && insn->is_nop && insn->nr_ways_in == 1;
		if (insn->next != FLOW_NOWHERE && !is_dead)
			array__add(&graph->edges, { insn->next, i });
		if (insn->target != FLOW_NOWHERE)
			array__add(&graph->edges, { insn->target, i });
		if (insn->is_indirect && find_table(info, flow, i, &table))
			array__add(&tables, { table, i });
		else if (insn->is_indirect)
			array__add(&graph->blind_jumps, i);
	}
	add_table_edges(graph, info, flow, &tables);
	index_edges(graph, flow->insns.nr);
}

void graph__walk_back(const struct graph *graph, u32 to, const bool *passable, bool *reached)
{
	__autoarray ARRAY(u32) pending = { 0 };

	array__add(&pending, to);
	while (pending.nr) {
		u32 insn = pending.v[--pending.nr];

		graph__for_each_edge_to(edge, graph, insn) {
			if (reached[edge->from] || !passable[edge->from])
				continue;
			reached[edge->from] = true;
			array__add(&pending, edge->from);
		}
	}
}

void graph__release(struct graph *graph)
{
	array__release(&graph->edges);
	array__release(&graph->blind_jumps);
	free(graph->first_edge);
}
