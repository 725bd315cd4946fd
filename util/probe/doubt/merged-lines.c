// SPDX-License-Identifier: GPL-2.0-only
/*
 * When gcc merges identical statements, it keeps the is_stmt rows of only one. When it knows how a
 * test will end, or hoists it out of a loop, it leaves the row off some paths. DWARF records
 * neither. But the remaining rows then follow one another in an order that the source could not
 * produce: a path skips a statement that must come first, or goes back where there is no loop.
 *
 * DWARF does not say how statements nest, so their columns are taken as their depths. Where the
 * indentation does not allow that, little is found. No site depends on the columns.
 */
#include "probe/doubt/merged-lines.h"

#include "base/search.h"

#define MAX_STEPS_TO_STMT 512
#define MAX_STRAIGHT_RUN 64
#define MAX_PASSED_BY 2
#define PLACES_OF_FOR 3
#define WIDTH_OF_ELSE 5

/*
 * The first statement of a line. Statements are known by their index, which ascends with the line.
 */
struct statement {
	u32 line, column;
	u32 nr_places;   /* on its line: a "for" has three or four */
	u32 nr_stmts;    /* at its own column */
	u32 last_before; /* the nearest earlier one that leads here; or 0 */
	bool has_label;
	bool has_effect; /* it is sure to call or store, so no path can do without it */
};

struct stmt_row {
	u32 insn, statement;
	bool is_first;        /* of its line */
	bool follows_earlier; /* a statement above may lead to it */
};

/* An edge: one is_stmt row can be the next to run after another. */
struct step {
	const struct stmt_row *from, *to;
};

struct source_outline {
	struct body *body;
	const struct flow *flow;
	ARRAY(struct statement) statements;
	ARRAY(struct stmt_row) stmts; /* by address and view */
	ARRAY(struct step) steps;
	bool has_depths; /* columns tell how statements nest */
};

static void source_outline__release(struct source_outline *outline)
{
	array__release(&outline->statements);
	array__release(&outline->stmts);
	array__release(&outline->steps);
}

static u32 statement_from(const struct source_outline *outline, u32 line)
{
	return array__partition(&outline->statements, statement, statement->line < line);
}

/* The line of the next function that has code here. 0 if INSTANCE's is inlined into itself. */
static u32 end_of_source(struct body *body, const struct body_instance *instance, const char *path)
{
	u32 end = UINT32_MAX;
	int own_depth = -1;

	array__for_each(other, body__instances(body)) {
		Dwarf_Die die = other->die;
		__autofree char *other_path = NULL;

		if (other->depth <= own_depth)
			own_depth = -1;
		if (other->decl_line < instance->decl_line || other->decl_line >= end)
			continue;
		other_path = debuginfo__path(body->info, &die, DW_AT_decl_file);
		if (!other_path || !streq(other_path, path))
			continue;
		if (other->decl_line > instance->decl_line)
			end = other->decl_line;
		else if (own_depth >= 0)
			return 0;
		else
			own_depth = other->depth;
	}
	return end;
}

/* Whether code of ROW's line calls or stores before anything branches. */
static bool starts_with_effect(const struct source_outline *outline, const struct line_row *row)
{
	u32 at = flow__find(outline->flow, row->addr);

	for (int i = 0; i < MAX_STRAIGHT_RUN && at != FLOW_NOWHERE; i++) {
		const struct flow_insn *insn = &outline->flow->insns.v[at];

		if (insn->kind == INSN_BRANCH)
			break;
		if (body__is_of_line(outline->body, insn->addr, row) &&
		    body__effect(outline->body, at))
			return true;
		at = insn->kind == INSN_JUMP ? insn->target : insn->next;
	}
	return false;
}

static void add_statements(struct source_outline *outline, const struct line_rows *rows)
{
	__autofree struct line_row *sorted = xmemdup(rows->v, rows->nr * sizeof(*sorted));
	struct statement *statement = NULL;

	qsort(sorted, rows->nr, sizeof(*sorted), line_row__compare_places);
	for (const struct line_row *row = sorted; row < sorted + rows->nr; row++) {
		if (!statement || statement->line != row->line) {
			statement = array__push(&outline->statements);
			statement->line = row->line;
			statement->column = row->column;
		}
		statement->nr_places += row == sorted || line_row__compare_places(row - 1, row);
	}
	array__for_each(row, rows) {
		struct stmt_row *stmt = array__push(&outline->stmts);

		stmt->insn = flow__find(outline->flow, row->addr);
		stmt->statement = statement_from(outline, row->line);
		statement = &outline->statements.v[stmt->statement];
		stmt->is_first = row->column == statement->column;
		statement->nr_stmts += stmt->is_first;
		if (stmt->is_first && !statement->has_effect)
			statement->has_effect = starts_with_effect(outline, row);
	}
}

/*
 * Columns do not show nesting if there are none, if nothing is indented, or if tabs and spaces are
 * mixed, as in GNU's style, since a tab counts as one column.
 */
static bool columns_are_depths(const struct source_outline *outline, u32 decl_line)
{
	u32 indent = 0;

	array__for_each(statement, &outline->statements) {
		u32 own = statement->column - 1;

		if (!statement->column)
			return false;
		/* The function's name, and its opening brace. */
		if (statement->line == decl_line || (!own && !indent))
			continue;
		indent = indent ?: own;
		if (own < indent || (own < indent + WIDTH_OF_ELSE && own % indent))
			return false;
	}
	return indent;
}

static void add_labels(struct source_outline *outline, Dwarf_Die function)
{
	__autoarray struct line_numbers lines = { 0 };

	die__label_lines(&function, &lines);
	array__for_each(line, &lines) {
		u32 at = statement_from(outline, *line);

		if (at < outline->statements.nr)
			outline->statements.v[at].has_label = true;
	}
}

static void add_step(struct source_outline *outline, const struct stmt_row *from,
		     struct stmt_row *to, bool is_sure)
{
	struct statement *statement = &outline->statements.v[to->statement];

	if (from->statement < to->statement) {
		statement->last_before = max(statement->last_before, from->statement);
		to->follows_earlier = true;
	}
	if (is_sure && to->is_first)
		array__add(&outline->steps, { from, to });
}

/* For each instruction. */
struct line_visit {
	struct stmt_row *first;      /* of those that it has */
	const struct stmt_row *from; /* the last from which it was reached */
	bool is_sure;
};

static void add_steps_from(struct source_outline *outline, const struct stmt_row *from,
			   struct line_visit *visits)
{
	__autoarray ARRAY(u32) pending = { 0 };

	array__add(&pending, from->insn);
	for (size_t i = 0; i < min(pending.nr, (size_t)MAX_STEPS_TO_STMT); i++) {
		const struct flow_insn *insn = &outline->flow->insns.v[pending.v[i]];
		const u32 ways[] = { insn->next, insn->target };

		for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
			struct line_visit *to =
				ways[way] == FLOW_NOWHERE ? NULL : &visits[ways[way]];

			if (!to || to->from == from)
				continue;
			to->from = from;
			to->is_sure = (!i || visits[pending.v[i]].is_sure) &&
				      (way || !flow__may_stop_at(outline->flow, pending.v[i]));
			if (to->first)
				add_step(outline, from, to->first, to->is_sure);
			else
				array__add(&pending, ways[way]);
		}
	}
}

static void add_steps(struct source_outline *outline)
{
	__autofree struct line_visit *visits = xcalloc(outline->flow->insns.nr, sizeof(*visits));
	const struct stmt_row *end = outline->stmts.v + outline->stmts.nr;

	array__for_each(stmt, &outline->stmts)
		visits[stmt->insn].first = visits[stmt->insn].first ?: stmt;
	array__for_each(stmt, &outline->stmts) {
		if (stmt + 1 < end && stmt[1].insn == stmt->insn)
			add_step(outline, stmt, stmt + 1, true);
		else
			add_steps_from(outline, stmt, visits);
	}
}

/* The nearest statement before AT that is left of COLUMN; failing that, the first. */
static u32 last_left_of(const struct source_outline *outline, u32 at, u32 column)
{
	while (at && outline->statements.v[--at].column >= column)
		;
	return at;
}

static u32 parent_of(const struct source_outline *outline, u32 at)
{
	return last_left_of(outline, at, outline->statements.v[at].column);
}

/* The statement that has to start before AT can: the one above it, or the one around it. */
static u32 forerunner_of(const struct source_outline *outline, u32 at)
{
	const struct statement *statement = &outline->statements.v[at];
	u32 above = last_left_of(outline, at, statement->column + 1);

	if (statement->has_label)
		return 0;
	/* If nothing leads from there to here, this is an "else" or a "case". */
	return statement->last_before >= above ? above : parent_of(outline, above);
}

static bool must_precede(const struct source_outline *outline, u32 early, u32 late)
{
	while (late > early)
		late = forerunner_of(outline, late);
	return late == early;
}

/* The statements that a step forward leaves out. */
struct leap {
	u32 nr;
	bool has_effect;
};

static struct leap leap_of(const struct source_outline *outline, const struct step *step)
{
	struct leap leap = { 0 };

	for (u32 at = step->to->statement;
	     (at = forerunner_of(outline, at)) > step->from->statement; leap.nr++)
		leap.has_effect |= outline->statements.v[at].has_effect;
	return leap;
}

static bool leads_to(const struct flow *flow, u32 from, u32 to)
{
	__autofree bool *reached = flow__new_set(flow);

	flow__walk(flow, from, NULL, true, reached);
	return reached[to];
}

/* Whether the step can only be meant for another statement, which has the same code. */
static bool is_foreign(const struct source_outline *outline, const struct step *step)
{
	u32 from = step->from->statement, to = step->to->statement;

	if (outline->statements.v[to].has_label || !to || from == to)
		return false;
	if (from < to)
		return outline->has_depths && leap_of(outline, step).has_effect;
	while (from > to)
		from = parent_of(outline, from);
	return (outline->has_depths && from < parent_of(outline, to)) ||
	       !leads_to(outline->flow, step->to->insn, step->from->insn);
}

/* Whether STMT is of the statement, or runs straight into it. */
static bool runs_into(const struct source_outline *outline, const struct stmt_row *stmt,
		      u32 statement)
{
	const struct stmt_row *end = outline->stmts.v + outline->stmts.nr;
	u32 first = stmt->statement;

	for (u32 at = stmt->insn; stmt < end && stmt->statement < statement;) {
		if (++stmt == end)
			return false;
		for (; at < stmt->insn; at++)
			if (outline->flow->insns.v[at].next != at + 1 ||
			    outline->flow->insns.v[at].kind == INSN_BRANCH)
				return false;
	}
	return stmt->statement == statement &&
	       (outline->has_depths ? must_precede(outline, first, statement) : first == statement);
}

/* A longer leap is more often into a statement that was merged. */
static bool passes_by(const struct source_outline *outline, const struct step *step, u32 statement)
{
	struct leap leap;

	if (step->from->statement >= statement || step->to->statement <= statement ||
	    !must_precede(outline, statement, step->to->statement))
		return false;
	leap = leap_of(outline, step);
	return !leap.has_effect && leap.nr <= MAX_PASSED_BY;
}

/*
 * An is_stmt row at the end of a block has the address of the next block, and so is right for only
 * some of the paths to it. Returns whether the statement, having started elsewhere, runs into such
 * a row of its own.
 */
static bool meets_own_start(const struct source_outline *outline, const struct step *step,
			    u32 statement)
{
	__autofree bool *reached = NULL;

	if (step->from->statement != statement || step->to->statement != statement ||
	    step->from->insn == step->to->insn || !step->to->follows_earlier)
		return false;
	/* Or else it is a loop within a macro. */
	reached = flow__new_set(outline->flow);
	flow__walk(outline->flow, step->to->insn, NULL, false, reached);
	return !reached[step->from->insn];
}

/* Whether it is the first statement of a "for", yet its only is_stmt row cannot run twice. */
static bool has_lost_its_loop(const struct source_outline *outline, u32 statement)
{
	const struct statement *own = &outline->statements.v[statement];

	if (!statement || own[-1].nr_places < PLACES_OF_FOR || own[-1].column >= own->column ||
	    own->nr_stmts > 1)
		return false;
	array__for_each(stmt, &outline->stmts)
		if (stmt->statement == statement && stmt->is_first)
			return !leads_to(outline->flow, stmt->insn, stmt->insn);
	return false;
}

static const char *find_doubt(const struct source_outline *outline, u32 statement)
{
	array__for_each(step, &outline->steps)
		if (runs_into(outline, step->to, statement) && is_foreign(outline, step))
			return "the compiler seems to have merged it with another line, whose runs are then counted too";
	array__for_each(step, &outline->steps)
		if (outline->has_depths && passes_by(outline, step, statement))
			return "the compiler seems to have left it out of some paths, whose runs are then missed";
	array__for_each(step, &outline->steps)
		if (meets_own_start(outline, step, statement))
			return "one of its starts is also on a path where it has started already";
	return outline->has_depths && has_lost_its_loop(outline, statement) ?
		       "the compiler seems to have taken it out of its loop" :
		       NULL;
}

const char *merged_lines__doubt(struct body *body, const struct body_instance *instance,
				const char *path, const struct line_row *line)
{
	__cleanup(source_outline__release) struct source_outline outline = {
		body, .flow = body__flow(body)
	};
	u32 end = end_of_source(body, instance, path), own;
	__autoarray struct line_rows rows = { 0 };

	array__for_each(row, body__rows(body))
		if (row->is_stmt && row->file == line->file && row->line >= instance->decl_line &&
		    row->line < end && flow__find(outline.flow, row->addr) != FLOW_NOWHERE)
			array__add(&rows, *row);
	if (!rows.nr)
		return NULL;
	add_statements(&outline, &rows);
	own = statement_from(&outline, line->line);
	if (own == outline.statements.nr || outline.statements.v[own].line != line->line)
		return NULL;
	outline.has_depths = columns_are_depths(&outline, instance->decl_line);
	add_labels(&outline, instance->die);
	add_steps(&outline);
	return find_doubt(&outline, own);
}
