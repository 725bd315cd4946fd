// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiler drops the DIE of an inlined instance that has no instructions left, so no analysis of
 * the remaining ones can find that call. They do show whether the function is of a kind to which
 * this happens:
 *
 * - A few loads and tests are folded into constants, or shared with the caller's own.
 * - When two paths end with the same instructions, LLVM keeps one copy, and gives it line 0 and the
 *   scope that both share. A call without a line is then the only trace of a thin wrapper.
 *
 * The sizes were chosen with tests/accuracy/projects.py.
 */
#include "probe/doubt/vanished-calls.h"

#include "base/search.h"

#define MAX_MERGED_PINNED 4
#define MAX_MERGED_INSNS 15

/* What the calls that have no line go to, in the unit that was last asked about. */
struct merged_calls {
	ARRAY(u64) callees; /* sorted */
	u32 unit;           /* 1 + its number */
};

static void merged_calls__release(void *data)
{
	array__release(&((struct merged_calls *)data)->callees);
}

static const struct memo_type merged_memo = { sizeof(struct merged_calls), merged_calls__release };

static void find_merged_calls(struct debuginfo *info, u32 unit, struct merged_calls *merged)
{
	const struct line_rows *rows = debuginfo__unit_rows(info, unit);
	struct insn insn;

	merged->unit = unit + 1;
	merged->callees.nr = 0;
	for (size_t i = 0; i + 1 < rows->nr; i++) {
		const struct line_row *row = &rows->v[i];

		if (row->line || row->ends_sequence)
			continue;
		for (u64 addr = row->addr;
		     addr < row[1].addr && debuginfo__decode(info, addr, &insn);
		     addr += insn.size) {
			if (insn.target && (insn.flow == INSN_CALL || insn.flow == INSN_JUMP))
				array__add(&merged->callees, insn.target);
		}
	}
	array__sort(&merged->callees, compare_u64);
}

/* Whether the unit has a call without a line to the function that the one at ADDR calls. */
static bool is_merged_elsewhere(struct body *body, u64 addr)
{
	struct merged_calls *merged = debuginfo__memo(body->info, &merged_memo);
	struct insn insn;

	if (!debuginfo__decode(body->info, addr, &insn))
		return false;
	if (merged->unit != body->instance.unit + 1)
		find_merged_calls(body->info, body->instance.unit, merged);
	return array__search(&merged->callees, &insn.target, compare_u64);
}

static bool uses_global(struct body *body, u64 addr)
{
	struct insn insn;

	return debuginfo__decode(body->info, addr, &insn) && (insn.reads_addr || insn.is_relative);
}

/* An is_stmt row outlives the instructions of its call more often than a DIE does. */
static size_t max_folded_insns(const struct region *region, bool stores)
{
	if (region->has_stmts)
		return stores ? 0 : 5;
	return stores ? 5 : 8;
}

const char *vanished_calls__doubt(const struct region *region)
{
	const struct flow_insn *insns = body__flow(region->body)->insns.v;
	size_t nr_insns = 0, nr_calls = 0, nr_merged = 0, nr_stores = 0, nr_pinned = 0;
	bool has_global = false;

	if (!region->nodes.nr)
		return NULL;
	array__for_each(node, &region->nodes) {
		const struct flow_insn *insn = &insns[node->insn];

		if (!node->is_member)
			continue;
		nr_insns += node->role != ROLE_NEUTRAL;
		nr_pinned += node->effect != 0;
		if (nr_insns > MAX_MERGED_INSNS || nr_pinned > MAX_MERGED_PINNED)
			return NULL;
		if (insn->kind == INSN_CALL || flow_insn__is_tail_call(insn)) {
			nr_calls++;
			nr_merged +=
				!region->has_stmts && is_merged_elsewhere(region->body, insn->addr);
		} else {
			nr_stores += node->effect && node->effect != INSN_BRANCH;
			has_global = has_global || uses_global(region->body, insn->addr);
		}
	}
	if (nr_calls)
		return nr_merged == nr_calls ?
			       "the compiler has merged calls like the ones that it makes, and may have merged some of its own away" :
			       NULL;
	/*
	 * Every call of the function uses the same global, so those loads and stores stay. Only
	 * accesses to the caller's own objects can be folded away.
	 */
	if (has_global)
		return NULL;
	return nr_insns <= max_folded_insns(region, nr_stores) ?
		       "so little is left of it that the compiler may have folded other calls away" :
		       NULL;
}
