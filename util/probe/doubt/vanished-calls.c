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

#define MAX_MERGED_WITNESSES 4
#define MAX_MERGED_INSNS 15

static void find_merged_calls(struct debuginfo *info)
{
	struct insn insn;

	info->merged_callees.nr = 0;
	for (size_t i = 0; i + 1 < info->rows.nr; i++) {
		const struct line_row *row = &info->rows.v[i];

		if (row->line || row->ends_sequence)
			continue;
		for (u64 addr = row->addr;
		     addr < row[1].addr && debuginfo__decode(info, addr, &insn);
		     addr += insn.size) {
			if (insn.target && (insn.flow == INSN_CALL || insn.flow == INSN_JUMP))
				array__add(&info->merged_callees, insn.target);
		}
	}
	array__sort(&info->merged_callees, compare_u64);
}

/* Whether the unit has a call without a line to the function that the one at ADDR calls. */
static bool is_merged_elsewhere(struct body *body, u64 addr)
{
	struct debuginfo *info = body->info;
	struct insn insn;
	size_t at;

	if (info->rows_unit != body->instance.unit + 1 || !debuginfo__decode(info, addr, &insn))
		return false;
	if (info->merged_unit != info->rows_unit)
		find_merged_calls(info);
	info->merged_unit = info->rows_unit;
	at = array__partition(&info->merged_callees, callee, *callee < insn.target);
	return at < info->merged_callees.nr && info->merged_callees.v[at] == insn.target;
}

static bool uses_global(struct body *body, u64 addr)
{
	struct insn insn;

	return debuginfo__decode(body->info, addr, &insn) && (insn.reads_addr || insn.is_relative);
}

/* A marker outlives the instructions of its call more often than a DIE does. */
static size_t max_folded_insns(const struct region *region, bool stores)
{
	if (region->is_marked)
		return stores ? 0 : 5;
	return stores ? 5 : 8;
}

const char *vanished_calls__doubt(const struct region *region)
{
	const struct flow_insn *insns = body__flow(region->body)->insns.v;
	size_t nr_insns = 0, nr_calls = 0, nr_merged = 0, nr_stores = 0, nr_witnesses = 0;
	bool has_global = false;

	if (!region->nodes.nr)
		return NULL;
	array__for_each(node, &region->nodes) {
		const struct flow_insn *insn = &insns[node->insn];

		if (!node->is_member)
			continue;
		nr_insns += node->role != ROLE_NEUTRAL;
		nr_witnesses += node->effect != 0;
		if (nr_insns > MAX_MERGED_INSNS || nr_witnesses > MAX_MERGED_WITNESSES)
			return NULL;
		if (insn->kind == INSN_CALL || flow_insn__is_tail_call(insn)) {
			nr_calls++;
			nr_merged +=
				!region->is_marked && is_merged_elsewhere(region->body, insn->addr);
		} else {
			nr_stores += node->effect && node->effect != INSN_BRANCH;
			has_global = has_global || uses_global(region->body, insn->addr);
		}
	}
	if (nr_calls)
		return nr_merged == nr_calls ?
			       "the compiler has merged calls like the ones that it makes, and may have merged some of its own away" :
			       NULL;
	/* Any call may use a global, so its loads and stores stay. The caller's own objects may
	 * not. */
	if (has_global)
		return NULL;
	return nr_insns <= max_folded_insns(region, nr_stores) ?
		       "so little is left of it that the compiler may have folded other calls away" :
		       NULL;
}
