// SPDX-License-Identifier: GPL-2.0-only
/*
 * A loop of the source goes back to its condition or its body, which are statements of their own.
 * One that was made of a call goes back to the function's first statement, marker and all. So do a
 * few others that have no code before them, and nothing tells those apart.
 */
#include "probe/dwarf-recursion.h"

/* The marker of the first statement. NULL if it is a macro's, which all its statements share. */
static const struct line_row *first_statement(struct body *body)
{
	const struct line_row *opening = NULL, *first = NULL;

	array__for_each(row, body__rows(body)) {
		if (!row->is_stmt || row->addr < body->entry)
			continue;
		if (first)
			return line_row__same_place(row, first) ? NULL : first;
		if (opening && (row->file != opening->file || row->line < opening->line ||
				line_row__same_place(row, opening)))
			return NULL;
		*(opening ? &first : &opening) = row;
	}
	return NULL;
}

bool body__may_recurse_by_loop(struct body *body)
{
	const struct line_row *first = body__has_markers(body) ? first_statement(body) : NULL;
	__autofree bool *reached = NULL;

	if (!first)
		return false;
	array__for_each(row, body__rows(body)) {
		u32 at;

		if (!row->is_stmt || !line_row__same_place(row, first) || row->addr == body->entry)
			continue;
		at = flow__find(body__flow(body), row->addr);
		if (at == FLOW_NOWHERE)
			continue;
		reached = reached ?: flow__new_set(body__flow(body));
		flow__walk(body__flow(body), at, NULL, true, reached);
		if (reached[at])
			return true;
	}
	return false;
}
