// SPDX-License-Identifier: GPL-2.0-only
/*
 * The members are the instructions that came from the statement. The first guess at its starts is
 * each member that control can reach before any other. The optimiser spoils that by hoisting an
 * instruction, and by unrolling the loop around the statement, after which several iterations look
 * like one.
 *
 * It is far less free with calls and stores, so the first of those after the start serves as an
 * anchor. The start is not before the side effect that precedes the anchor, and where the anchor is
 * repeated, so was the statement.
 */
#include "probe/source/inline-starts.h"

#include "dwarf/producer.h"
#include "probe/doubt/doubt.h"
#include "probe/source/nearby-insn.h"
#include "probe/var/site-frame.h"

#define MAX_WAYS_IN 256
#define MAX_STEPS_TO_ANCHOR 256

struct start_search {
	struct body *body;
	const struct flow *flow;
	size_t nr;
	const bool *members;
	const struct line_row **rows; /* of each instruction; NULL if it has no line */
	bool *starts;
	const char *doubt;
};

static void start_search__release(struct start_search *search)
{
	free(search->rows);
	free(search->starts);
}

static void assign_rows(struct start_search *search)
{
	const struct line_rows *rows = body__rows(search->body);
	size_t next = 0;

	search->rows = xcalloc(search->nr + 1, sizeof(*search->rows));
	for (size_t i = 0; i < search->nr; i++) {
		while (next < rows->nr && rows->v[next].addr <= search->flow->insns.v[i].addr)
			next++;
		if (next && rows->v[next - 1].line)
			search->rows[i] = &rows->v[next - 1];
	}
}

static void find_ways_in(struct start_search *search)
{
	__autofree bool *later = flow__new_set(search->flow);
	__autofree bool *members = flow__new_set(search->flow);
	bool is_padded = producer__optimized(&search->body->instance.function);
	size_t nr_ways = 0;

	/*
	 * The padding before a loop is counted to whatever comes before or after it. Without
	 * optimisation there is none, and a nop may be all that a path has of a "goto".
	 */
	for (size_t i = 0; i < search->nr; i++)
		members[i] =
			search->members[i] && !(is_padded && flow__is_padding(search->flow, i));
	flow__walk(search->flow, FLOW_NOWHERE, members, true, search->starts);
	for (size_t i = 0; i < search->nr; i++)
		search->starts[i] &= members[i];
	for (size_t i = 0; i < search->nr; i++) {
		bool can_avoid, meets = false;

		if (!search->starts[i] || ++nr_ways > MAX_WAYS_IN)
			continue;
		can_avoid = flow__walk(search->flow, i, search->starts, false, later);
		for (size_t j = 0; j < search->nr; j++)
			meets |= search->starts[j] && later[j];
		/* An instruction that was moved up into one of the ways to the real start. */
		if (meets && !can_avoid)
			search->starts[i] = false;
		else if (meets)
			search->doubt = "the compiler has spread it over several paths";
	}
}

/* The first effect that is sure to follow *START, which is moved past other code's effects. */
static u32 find_anchor(const struct start_search *search, u32 *start)
{
	bool was_moved_up = false, is_one_block = true;
	u32 at = *start, real_start = *start;

	for (int i = 0; i < MAX_STEPS_TO_ANCHOR && at != FLOW_NOWHERE; i++) {
		const struct flow_insn *insn = &search->flow->insns.v[at];

		is_one_block &= !i || insn->nr_ways_in == 1;
		if (search->members[at] && was_moved_up && is_one_block)
			real_start = at;
		was_moved_up &= !search->members[at];
		if (search->members[at] && search->rows[at] && body__effect(search->body, at)) {
			*start = real_start;
			return insn->kind != INSN_BRANCH ? at : FLOW_NOWHERE;
		}
		if (insn->kind == INSN_BRANCH)
			break;
		was_moved_up |= !search->members[at] && body__effect(search->body, at);
		at = insn->kind == INSN_JUMP ? insn->target : insn->next;
	}
	return FLOW_NOWHERE;
}

enum repetition {
	REPEATS_NEVER,
	REPEATS_INSIDE, /* as the code's own loop or macro would make it */
	REPEATS_ANEW,
};

/* How ANCHOR, one of ANCHORS, leads to one of them without passing a start. */
static enum repetition find_repetition(const struct start_search *search, const bool *anchors,
				       u32 anchor)
{
	const struct flow *flow = search->flow;
	__autofree bool *stops = flow__new_set(flow), *reached = flow__new_set(flow);
	bool repeats = false, repeats_inside = false;

	for (size_t i = 0; i < search->nr; i++)
		stops[i] = anchors[i] || search->starts[i];
	flow__walk(flow, anchor, stops, true, reached);
	for (size_t i = 0; i < search->nr; i++) {
		repeats |= reached[i] && anchors[i] && !search->starts[i];
		stops[i] |= !search->members[i] && search->rows[i] && !flow->insns.v[i].is_nop;
	}
	if (!repeats)
		return REPEATS_NEVER;
	flow__walk(flow, anchor, stops, true, reached);
	for (size_t i = 0; i < search->nr; i++)
		repeats_inside |= reached[i] && anchors[i] && !search->starts[i];
	return repeats_inside ? REPEATS_INSIDE : REPEATS_ANEW;
}

/*
 * For two anchors with none of the caller's code between them: whether the function's last line is
 * between them.
 */
static bool ends_before_next(const struct start_search *search, const bool *anchors, u32 anchor)
{
	const struct line_row *own = search->rows[anchor];
	u32 last_line = own->line;
	bool has_ended = false;

	for (size_t i = 0; i < search->nr; i++)
		if (search->members[i] && search->rows[i] && search->rows[i]->file == own->file)
			last_line = max(last_line, search->rows[i]->line);
	for (size_t i = anchor + 1; i < search->nr && last_line > own->line; i++) {
		if (anchors[i])
			return has_ended;
		has_ended |= search->members[i] && search->rows[i] &&
			     search->rows[i]->file == own->file &&
			     search->rows[i]->line == last_line;
	}
	return false;
}

static bool is_followed_by_start(const struct start_search *search, const bool *anchors, u32 anchor)
{
	switch (find_repetition(search, anchors, anchor)) {
	case REPEATS_ANEW:
		return true;
	case REPEATS_INSIDE:
		return ends_before_next(search, anchors, anchor);
	default:
		return false;
	}
}

/*
 * Whether the source position of the first start comes again, after a side effect of another line.
 */
static bool is_entered_again(const struct start_search *search)
{
	__autofree bool *reached = flow__new_set(search->flow);
	bool has_left = false;
	u32 start = 0;

	while (start < search->nr && !search->starts[start])
		start++;
	if (start == search->nr)
		return false;
	flow__walk(search->flow, start, NULL, false, reached);
	for (u32 i = start; i < search->nr; i++) {
		if (has_left && reached[i] && search->members[i] && !search->starts[i] &&
		    line_row__same_place(search->rows[i], search->rows[start]))
			return true;
		has_left |= reached[i] && !search->members[i] && body__effect(search->body, i);
	}
	return false;
}

static void use_anchors(struct start_search *search)
{
	__autofree bool *anchors = flow__new_set(search->flow);
	__autofree u32 *start_of = xcalloc(search->nr + 1, sizeof(*start_of));
	__autofree bool *reached = flow__new_set(search->flow);
	u32 model = FLOW_NOWHERE, nr_anchors = 0;
	bool is_repeated = false;

	for (u32 i = 0; i < search->nr; i++) {
		u32 start = i,
		    anchor = search->starts[i] ? find_anchor(search, &start) : FLOW_NOWHERE;

		if (anchor == FLOW_NOWHERE)
			continue;
		search->starts[i] = false;
		search->starts[start] = true;
		start_of[anchor] = start + 1;
		model = min(model, anchor);
	}
	if (model == FLOW_NOWHERE) {
		if (is_entered_again(search))
			search->doubt =
				"the line is left and entered again, and the compiler marks no starts";
		return;
	}
	for (u32 i = 0; i < search->nr; i++)
		anchors[i] = search->members[i] &&
			     line_row__same_place(search->rows[i], search->rows[model]) &&
			     body__effect(search->body, i) == body__effect(search->body, model);
	for (u32 i = 0; i < search->nr && nr_anchors < MAX_WAYS_IN; i++) {
		if (!anchors[i])
			continue;
		nr_anchors++;
		if (!is_followed_by_start(search, anchors, i))
			continue;
		is_repeated = true;
		flow__walk(search->flow, i, anchors, true, reached);
		for (u32 j = 0; j < search->nr; j++) {
			bool is_own_start = start_of[j] && reached[start_of[j] - 1];

			if (!anchors[j] || !reached[j] || is_own_start)
				continue;
			/* Its start was moved out of the loop. */
			if (start_of[j])
				search->starts[start_of[j] - 1] = false;
			search->starts[j] = true;
			start_of[j] = j + 1;
		}
	}
	if (is_repeated)
		search->doubt =
			"the compiler has unrolled or reshaped a loop around it, and marks no starts";
}

void inline_starts__add(struct body *body, const bool *members, const struct site_candidate *model,
			struct site_candidates *candidates)
{
	const struct flow *flow = body__flow(body);
	__cleanup(start_search__release) struct start_search search = {
		.body = body,
		.flow = flow,
		.nr = flow->insns.nr,
		.members = members,
		.starts = flow__new_set(flow),
		.doubt = model->doubt,
	};
	size_t before = candidates->nr;

	if (search.nr)
		find_ways_in(&search);
	if (search.nr && producer__optimized(&body->instance.function)) {
		assign_rows(&search);
		use_anchors(&search);
		search.doubt =
			search.doubt ?: doubt__of_unrolled_loop(body, &model->scope, members);
	}
	for (size_t i = 0; i < search.nr; i++) {
		struct site_candidate candidate = *model;

		if (!search.starts[i])
			continue;
		candidate.addr = candidate.scope.pc = flow->insns.v[i].addr;
		candidate.doubt = search.doubt;
		if (!candidate.doubt && search.rows)
			candidate.doubt = doubt__of_lost_loop(body, members, i);
		nearby_insn__add(body, &candidate, candidates);
	}
	/* It is reached in some way that cannot be seen, such as by an exception. */
	if (candidates->nr == before)
		array__add(candidates, *model);
}
