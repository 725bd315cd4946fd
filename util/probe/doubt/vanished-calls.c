// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiler drops the DIE of an inlined instance that has no instructions left, so no analysis of
 * the remaining ones can find that call. They do show whether the function is of a kind to which
 * this happens:
 *
 * - A few loads and tests are folded into constants, or shared with the caller's own.
 * - When two paths end with the same instructions, LLVM keeps one copy, and gives it line 0 and the
 *   scope that both share. A call without a line is then the only trace of a thin wrapper,
 *   and two in a row are that of a larger function.
 *
 * The sizes were chosen with tests/accuracy/projects.py.
 */
#include "probe/doubt/vanished-calls.h"

#include "base/search.h"

#define MAX_WRAPPER_PINNED 4
#define MAX_WRAPPER_INSNS 15
#define MAX_MERGED_INSNS 100
#define MAX_PAIR_DISTANCE 200

/* The calls that have no line, in the unit that was last asked about. */
struct merged_calls {
	ARRAY(u64) callees; /* sorted */
	ARRAY(u64) pairs;   /* sorted; pair_of() each two of them that follow one another closely */
	u32 unit;           /* 1 + its number */
};

static void merged_calls__release(void *data)
{
	struct merged_calls *merged = data;

	array__release(&merged->callees);
	array__release(&merged->pairs);
}

static const struct memo_type merged_memo = { sizeof(struct merged_calls), merged_calls__release };

static u64 pair_of(u64 callee, u64 next_callee)
{
	return callee << 32 ^ next_callee;
}

static const struct merged_calls *find_merged_calls(struct body *body)
{
	struct merged_calls *merged = debuginfo__memo(body->info, &merged_memo);
	const struct line_rows *rows = debuginfo__unit_rows(body->info, body->instance.unit);
	u64 last_call = 0, last_callee = 0;
	struct insn insn;

	if (merged->unit == body->instance.unit + 1)
		return merged;
	merged->unit = body->instance.unit + 1;
	merged->callees.nr = merged->pairs.nr = 0;
	for (size_t i = 0; i + 1 < rows->nr; i++) {
		const struct line_row *row = &rows->v[i];

		if (row->line || row->ends_sequence)
			continue;
		for (u64 addr = row->addr;
		     addr < row[1].addr && debuginfo__decode(body->info, addr, &insn);
		     addr += insn.size) {
			if (!insn.target || (insn.flow != INSN_CALL && insn.flow != INSN_JUMP))
				continue;
			array__add(&merged->callees, insn.target);
			if (insn.flow != INSN_CALL)
				continue;
			if (addr - last_call <= MAX_PAIR_DISTANCE)
				array__add(&merged->pairs, pair_of(last_callee, insn.target));
			last_call = addr;
			last_callee = insn.target;
		}
	}
	array__sort(&merged->callees, compare_u64);
	array__sort(&merged->pairs, compare_u64);
	return merged;
}

/* What the calls of an instance have in common with those that have no line. */
struct likeness {
	size_t nr_calls, nr_merged;
	u64 last_callee;
	bool has_merged_pair;
};

static void likeness__add_call(struct likeness *likeness, const struct region *region, u64 addr)
{
	const struct merged_calls *merged;
	struct insn insn;
	u64 pair;

	likeness->nr_calls++;
	if (region->has_stmts || !debuginfo__decode(region->body->info, addr, &insn))
		return;
	merged = find_merged_calls(region->body);
	pair = pair_of(likeness->last_callee, insn.target);
	likeness->nr_merged += !!array__search(&merged->callees, &insn.target, compare_u64);
	likeness->has_merged_pair |= !!array__search(&merged->pairs, &pair, compare_u64);
	likeness->last_callee = insn.target;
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
	size_t nr_insns = 0, nr_stores = 0, nr_pinned = 0;
	struct likeness likeness = { 0 };
	bool has_global = false, is_small;

	if (!region->nodes.nr)
		return NULL;
	array__for_each(node, &region->nodes) {
		const struct flow_insn *insn = &insns[node->insn];

		if (!node->is_member)
			continue;
		nr_insns += node->role != ROLE_NEUTRAL;
		nr_pinned += node->effect != 0;
		if (nr_insns > MAX_MERGED_INSNS)
			return NULL;
		if (insn->kind == INSN_CALL || flow_insn__is_tail_call(insn)) {
			likeness__add_call(&likeness, region, insn->addr);
		} else {
			nr_stores += node->effect && node->effect != INSN_BRANCH;
			has_global = has_global || uses_global(region->body, insn->addr);
		}
	}
	is_small = nr_insns <= MAX_WRAPPER_INSNS && nr_pinned <= MAX_WRAPPER_PINNED;
	if (likeness.nr_calls && likeness.nr_merged == likeness.nr_calls &&
	    (is_small || likeness.has_merged_pair))
		return "the compiler has merged calls like the ones that it makes, and may have merged some of its own away";
	/*
	 * Every call of the function uses the same global, so those loads and stores stay. Only
	 * accesses to the caller's own objects can be folded away.
	 */
	if (has_global || likeness.nr_calls || !is_small)
		return NULL;
	return nr_insns <= max_folded_insns(region, nr_stores) ?
		       "so little is left of it that the compiler may have folded other calls away" :
		       NULL;
}
