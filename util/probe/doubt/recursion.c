// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiler can turn a recursive tail call into a loop, whose iterations a probe on the entry does
 * not see. Such a loop goes back to the function's first statement. So do a few loops of the
 * source, such as a "for (;;)" with no code before it, and nothing tells those apart.
 *
 * Other loops of the source can be recognised. gcc gives the condition of a loop an is_stmt row of
 * its own. LLVM gives a loop's branch the column of the keyword, whereas that of an "if" has the
 * column of the condition.
 */
#include "probe/doubt/recursion.h"

#include "dwarf/producer.h"
#include "probe/var/site-frame.h"

/* A function's outermost statements are indented by up to four, and "if (" adds four to a tab. */
#define LAST_KEYWORD_COLUMN 5
#define MAX_INSNS_TRIED 64

/* The is_stmt row that opens the instance. */
static const struct line_row *find_opening(struct body *body, struct instance *instance)
{
	u64 entry = die__entry_addr(&instance->die);
	u32 view = die__entry_view(&instance->die);

	array__for_each(row, body__rows(body))
		if (row->is_stmt && row->addr == entry && row->view >= view)
			return row;
	return NULL;
}

static const struct line_row *next_stmt(struct body *body, const struct line_row *row)
{
	const struct line_rows *rows = body__rows(body);

	while (++row < rows->v + rows->nr)
		if (row->is_stmt)
			return row;
	return NULL;
}

/*
 * A "do", a "for (;;)" and a macro have no code of their own, so the next is_stmt row is right
 * there.
 */
static bool opens_block(struct body *body, const struct line_row *stmt)
{
	const struct line_row *next = next_stmt(body, stmt);

	return next && next->addr == stmt->addr && next->file == stmt->file &&
	       (line_row__same_place(next, stmt) ||
		(next->line > stmt->line && next->column > stmt->column));
}

/* Marks the instructions that have an is_stmt row like MODEL. The caller frees the set. */
static bool *insns_with_stmt(struct body *body, const struct line_row *model)
{
	bool *set = flow__new_set(body__flow(body));

	array__for_each(row, body__rows(body)) {
		u32 at = row->is_stmt && line_row__same_place(row, model) ?
				 flow__find(body__flow(body), row->addr) :
				 FLOW_NOWHERE;

		if (at != FLOW_NOWHERE)
			set[at] = true;
	}
	return set;
}

/* Whether an is_stmt row like STMT can run twice after one like OPENING. */
static bool repeats(struct body *body, const struct line_row *opening, const struct line_row *stmt)
{
	__autofree bool *openings = NULL, *reached = NULL;
	u64 opened_at = 0;

	array__for_each(row, body__rows(body)) {
		u32 at;

		if (row->is_stmt && line_row__same_place(row, opening))
			opened_at = row->addr;
		if (!row->is_stmt || !line_row__same_place(row, stmt) || row->addr == opened_at)
			continue;
		at = flow__find(body__flow(body), row->addr);
		if (at == FLOW_NOWHERE || opens_block(body, row))
			continue;
		openings = openings ?: insns_with_stmt(body, opening);
		reached = reached ?: flow__new_set(body__flow(body));
		flow__walk(body__flow(body), at, openings, true, reached);
		if (reached[at])
			return true;
	}
	return false;
}

/* The statement that comes below STMT's and is not inside it; or NULL. */
static const struct line_row *statement_below(struct body *body, const struct line_row *stmt)
{
	const struct line_row *best = NULL;

	if (!stmt || !stmt->column)
		return NULL;
	array__for_each(row, body__rows(body))
		if (row->is_stmt && row->file == stmt->file && row->line > stmt->line &&
		    row->column <= stmt->column && (!best || row->line < best->line))
			best = row;
	return best && best->column == stmt->column ? best : NULL;
}

/* The is_stmt row of the first statement in the source; NULL if that has lost it. */
static const struct line_row *first_statement(struct body *body, const struct line_row *opening)
{
	const struct line_row *first = NULL;

	array__for_each(row, body__rows(body)) {
		if (row->file != opening->file || line_row__compare_places(row, opening) <= 0 ||
		    (!row->is_stmt && row->column <= 1))
			continue;
		if (!first ||
		    (line_row__compare_places(row, first) ?: first->is_stmt - row->is_stmt) < 0)
			first = row;
	}
	if (!first || !first->is_stmt)
		return NULL;
	array__for_each(other, body__instances(body))
		if (other->decl_line > opening->line && other->decl_line <= first->line)
			return NULL;
	return first;
}

static bool first_stmt_repeats(struct body *body, struct instance *instance)
{
	const struct line_row *opening = find_opening(body, instance), *second, *third;
	const struct line_row *first = opening ? first_statement(body, opening) : NULL;
	__autoarray struct line_numbers labels = { 0 };

	if (!first || opens_block(body, first))
		return false;
	/*
	 * In an inlined instance, the first is_stmt row that is left is often that of a loop's
	 * condition.
	 */
	if (instance__is_inlined(instance))
		return first->column <= LAST_KEYWORD_COLUMN && repeats(body, opening, first);
	if (repeats(body, opening, first))
		return true;
	/* If the call's own test settles the first, the loop leaves that out. */
	second = statement_below(body, first);
	third = statement_below(body, second);
	die__label_lines(&instance->die, &labels);
	return third && !labels.nr && repeats(body, opening, second) &&
	       repeats(body, opening, third);
}

/*
 * The caller frees the set: the instructions of the instance, less those of the calls inlined
 * there.
 */
static bool *own_insns(struct body *body, struct instance *instance, const bool *members)
{
	const struct flow *flow = body__flow(body);
	bool *own = xmemdup(members, flow->insns.nr + 1);
	__autoarray struct addr_ranges ranges = { 0 };
	__autofree bool *inlined = NULL;
	DIE_WALK(walk, &instance->die);

	die_walk__for_each(die, &walk) {
		walk.skip_children = dwarf_tag(die) != DW_TAG_lexical_block;
		if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
			die__ranges(die, &ranges);
	}
	inlined = flow__insns_in(flow, &ranges);
	for (size_t i = 0; i < flow->insns.nr; i++)
		own[i] &= !inlined[i];
	return own;
}

static bool has_live_local(struct instance *instance, u64 addr)
{
	die__for_each_child(child, &instance->die)
		if (dwarf_tag(&child) == DW_TAG_variable && die__listed_range(&child, addr).end)
			return true;
	return false;
}

/*
 * A loop that replaces a call holds the whole function. So a loop is from the source if, on each
 * path to it, the instance has made a call or a store, or set a local variable. AT is in the loop.
 */
static bool is_preceded_by_work(struct body *body, struct instance *instance, const bool *members,
				u32 at)
{
	const struct flow *flow = body__flow(body);
	__autofree bool *stops = flow__new_set(flow), *reached = flow__new_set(flow);
	__autofree bool *repeated = flow__new_set(flow);

	for (size_t i = 0; i < flow->insns.nr; i++)
		stops[i] = !members[i];
	flow__walk(flow, at, stops, true, repeated);
	for (size_t i = 0; i < flow->insns.nr; i++) {
		u64 addr = flow->insns.v[i].addr, effect;

		stops[i] = false;
		if (!members[i] || repeated[i] || !die__covers(&instance->die, addr))
			continue;
		effect = body__effect(body, i);
		stops[i] = (effect && effect != INSN_BRANCH) || has_live_local(instance, addr);
	}
	flow__walk(flow, FLOW_NOWHERE, stops, true, reached);
	return !reached[at];
}

static bool is_on_cycle(struct body *body, const bool *members, u32 at)
{
	__autofree bool *reached = flow__new_set(body__flow(body));

	graph__walk_back(body__graph(body), at, members, reached);
	return reached[at];
}

static bool first_line_repeats(struct body *body, struct instance *instance)
{
	const struct flow *flow = body__flow(body);
	__autoarray struct addr_ranges ranges = { 0 };
	__autofree bool *members = NULL, *own = NULL;
	const struct line_row *first = NULL;

	die__ranges(&instance->die, &ranges);
	members = flow__insns_in(flow, &ranges);
	own = own_insns(body, instance, members);
	for (size_t i = 0; i < flow->insns.nr; i++) {
		const struct line_row *row = body__row_of(body, flow->insns.v[i].addr);

		own[i] &= row && row->line && row->column;
		/* Other instructions are moved about too freely. */
		own[i] = own[i] && body__effect(body, i);
		if (own[i] && (!first || row->line < first->line))
			first = row;
		/* Code without a line may be counted to the caller. */
		members[i] |= !row || !row->line || flow->insns.v[i].is_nop;
	}
	for (size_t i = 0; i < flow->insns.nr; i++) {
		const struct flow_insn *insn = &flow->insns.v[i];
		const struct line_row *row = body__row_of(body, insn->addr);

		if (!own[i] || insn->kind != INSN_BRANCH || row->column > LAST_KEYWORD_COLUMN)
			continue;
		/* The loop of a "while" or "for" on the first line, or of a "do" around it. */
		if (row->line == first->line)
			return false;
		if (insn->target_is_back && flow->insns.v[insn->target].addr <= first->addr)
			members[i] = false;
	}
	for (size_t i = 0, nr_tried = 0; i < flow->insns.nr && nr_tried < MAX_INSNS_TRIED; i++) {
		if (!own[i] || !body__is_of_line(body, flow->insns.v[i].addr, first))
			continue;
		if (is_on_cycle(body, members, i))
			return !is_preceded_by_work(body, instance, members, i);
		nr_tried++;
	}
	return false;
}

static bool has_loop(const struct flow *flow)
{
	array__for_each(insn, &flow->insns) {
		if (insn->target_is_back || insn->next_is_back || insn->is_indirect)
			return true;
	}
	return false;
}

bool recursion__may_be_loop(struct body *body, struct instance *instance)
{
	body__select(body, instance);
	if (!has_loop(body__flow(body)))
		return false;
	if (body__has_stmts(body))
		return first_stmt_repeats(body, instance);
	return producer__is_optimizing_llvm(&instance->function) &&
	       first_line_repeats(body, instance);
}
