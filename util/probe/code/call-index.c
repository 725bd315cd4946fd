// SPDX-License-Identifier: GPL-2.0-only
#include "probe/code/call-index.h"

#include "base/search.h"

struct call_edge {
	u64 target;
	u32 range;
};

struct call_index {
	ARRAY(struct call_edge) edges; /* by target, then by range */
	bool is_built;
};

static void call_index__release(void *calls)
{
	array__release(&((struct call_index *)calls)->edges);
}

static const struct memo_type call_memo = { sizeof(struct call_index), call_index__release };

static int compare_edges(const void *left, const void *right)
{
	const struct call_edge *a = left, *b = right;

	return compare(a->target, b->target) ?: compare(a->range, b->range);
}

static void build(struct call_index *calls, struct debuginfo *info)
{
	const struct dwarf_index *index = debuginfo__index(info);
	struct insn insn;

	for (u32 i = 0; i < index->nr_ranges; i++) {
		const struct function_range *range = &index->ranges[i];
		struct insn_walk walk = debuginfo__walk(info, range->start, range->size);

		while (insn_walk__next(&walk, &insn)) {
			if (insn.target &&
			    (insn.flow == INSN_CALL || insn.target - range->start >= range->size))
				array__add(&calls->edges, { insn.target, i });
		}
	}
	array__sort(&calls->edges, compare_edges);
	calls->is_built = true;
}

void debuginfo__find_callers(struct debuginfo *info, u64 target, struct range_numbers *callers)
{
	struct call_index *calls = debuginfo__memo(info, &call_memo);
	const struct call_edge *edges;

	if (!calls->is_built)
		build(calls, info);
	edges = calls->edges.v;
	for (size_t first = array__partition(&calls->edges, edge, edge->target < target), i = first;
	     i < calls->edges.nr && edges[i].target == target; i++) {
		if (i == first || edges[i].range != edges[i - 1].range)
			array__add(callers, edges[i].range);
	}
}
