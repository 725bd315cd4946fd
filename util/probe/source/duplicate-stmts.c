// SPDX-License-Identifier: GPL-2.0-only
/*
 * When gcc sinks code into one branch of a test, it may duplicate the is_stmt rows that came before
 * the test, and leave the originals where they were. A probe on both would count the statement
 * twice. A duplicate is recognised by standing right after the conditional branch of the statement
 * that it names, where that statement has no instruction.
 */
#include "probe/source/duplicate-stmts.h"

#define MAX_STMTS 256
#define MAX_RUN 32

/* The is_stmt row of the statement that comes after STMT; failing that, STMT. */
static const struct line_row *next_statement(struct body *body, const struct line_row *stmt)
{
	array__for_each(row, body__rows(body))
		if (row->is_stmt && row->addr == stmt->addr && row->view > stmt->view)
			return row;
	return stmt;
}

/* The instruction that ends the straight run from ADDR, and whether any in it is of the line. */
static const struct flow_insn *end_of_run(struct body *body, u64 addr,
					  const struct line_row *statement, bool *has_line)
{
	const struct flow *flow = body__flow(body);
	u32 at = flow__find(flow, addr);

	*has_line = false;
	for (int i = 0; i < MAX_RUN && at != FLOW_NOWHERE; i++) {
		const struct flow_insn *insn = &flow->insns.v[at];

		*has_line |= body__is_of_line(body, insn->addr, statement);
		if (insn->kind != INSN_PLAIN)
			return insn;
		at = insn->next;
	}
	return NULL;
}

static bool runs_into(const struct flow *flow, u32 at, u64 addr)
{
	for (int i = 0; i < MAX_RUN && at != FLOW_NOWHERE; i++) {
		if (flow->insns.v[at].addr == addr)
			return true;
		at = flow->insns.v[at].kind == INSN_PLAIN ? flow->insns.v[at].next : FLOW_NOWHERE;
	}
	return false;
}

static bool is_duplicate(struct body *body, const struct line_rows *stmts,
			 const struct line_row *stmt, bool are_calls)
{
	const struct line_row *statement = are_calls ? next_statement(body, stmt) : stmt;
	const struct flow *flow = body__flow(body);
	bool has_line;

	end_of_run(body, stmt->addr, statement, &has_line);
	if (has_line)
		return false;
	array__for_each(other, stmts) {
		const struct flow_insn *end = end_of_run(body, other->addr, statement, &has_line);

		if (other->addr != stmt->addr && end && end->kind == INSN_BRANCH &&
		    body__is_of_line(body, end->addr, statement) &&
		    (runs_into(flow, end->target, stmt->addr) ||
		     runs_into(flow, end->next, stmt->addr)))
			return true;
	}
	return false;
}

void duplicate_stmts__drop(struct body *body, struct line_rows *stmts, bool are_calls)
{
	bool is_dropped[MAX_STMTS];
	size_t nr = stmts->nr, kept = 0;

	if (nr < 2 || nr > MAX_STMTS)
		return;
	for (size_t i = 0; i < nr; i++)
		is_dropped[i] = is_duplicate(body, stmts, &stmts->v[i], are_calls);
	for (size_t i = 0; i < nr; i++)
		if (!is_dropped[i])
			stmts->v[kept++] = stmts->v[i];
	stmts->nr = kept;
}
