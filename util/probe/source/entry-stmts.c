// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wherever an inlined call starts, gcc emits an is_stmt row with the line and column of the
 * function's declaration. The instance's DIE names one such row, by its entry address and view.
 * Loop unrolling and jump threading make more, which no DIE names, so each of those is given to the
 * instance whose code is nearest.
 */
#include "probe/source/entry-stmts.h"

#include "base/search.h"
#include "probe/source/duplicate-stmts.h"

DEFINE_ARRAY(instance_list, const struct body_instance *);

static int compare_entries(const void *left, const void *right)
{
	const struct body_instance *a = *(const struct body_instance *const *)left;
	const struct body_instance *b = *(const struct body_instance *const *)right;

	return compare(a->entry, b->entry) ?: compare(a->view, b->view);
}

static int compare_owned(const void *left, const void *right)
{
	const struct owned_stmt *a = left, *b = right;

	return compare((uintptr_t)a->owner, (uintptr_t)b->owner) ?:
		       compare(a->row.addr, b->row.addr)         ?:
								   compare(a->row.view, b->row.view);
}

static int compare_rows(const void *a, const void *b)
{
	return compare(((const struct line_row *)a)->addr, ((const struct line_row *)b)->addr);
}

/* The row at the instance's entry, if others like it can only be copies of it. */
static const struct line_row *row_of_entry(struct body *body, const struct body_instance *instance)
{
	const struct line_rows *rows = body__rows(body);
	const struct line_row *stmt = NULL;
	Dwarf_Die die = instance->die;

	for (size_t i = array__partition(rows, row, row->addr < instance->entry); i < rows->nr;
	     i++) {
		const struct line_row *row = &rows->v[i];

		/* In a function that a macro defines, all statements have one source position. */
		if (stmt && row->is_stmt)
			return line_row__same_place(row, stmt) ? NULL : stmt;
		if (!stmt && row->addr != instance->entry)
			break;
		if (row->view == instance->view && row->is_stmt && row->column &&
		    row->line == instance->decl_line &&
		    row->column == die__number(&die, DW_AT_decl_column, 0))
			stmt = row;
	}
	return stmt;
}

static u64 distance_to(const struct body_instance *instance, u64 addr)
{
	u64 least = UINT64_MAX;

	/* An is_stmt row comes before its code, so code that has ended is further away. */
	array__for_each(range, &instance->ranges)
		least = min(least, addr < range->start ? range->start - addr :
				   addr < range->end   ? 0 :
							 4 * (addr - range->end + 1));
	return least;
}

/* The instance that ROW starts; NULL if it is the entry of one, or if there is none. */
static const struct body_instance *owner_of_instance(const struct instance_list *instances,
						     const struct line_row *row)
{
	size_t at = array__partition(instances, it, (*it)->entry < row->addr);
	const struct body_instance *best = NULL;

	for (; at < instances->nr && instances->v[at]->entry == row->addr; at++) {
		if (instances->v[at]->view == row->view)
			return NULL;
	}
	array__for_each(it, instances) {
		if ((*it)->depth &&
		    (!best || distance_to(*it, row->addr) <= distance_to(best, row->addr)))
			best = *it;
	}
	return best;
}

/* The instantiations of a template have one declaration, and so one kind of is_stmt row. */
static bool is_same_function(Dwarf_Die *die, const struct body_instance *instance)
{
	Dwarf_Die other = instance->die;

	return !strncmp(die__name(&other), die__name(die), index_entry__key_len(die__name(die)));
}

/*
 * These include other functions, since a class's implicit members all have the source position of
 * the class.
 */
static void find_instances(struct body *body, Dwarf_Die *die, struct instance_list *instances)
{
	u32 line = die__number(die, DW_AT_decl_line, 0);

	array__for_each(instance, body__instances(body)) {
		if (instance->decl_line == line)
			array__add(instances, instance);
	}
	array__sort(instances, compare_entries);
}

static void collect(struct body *body, Dwarf_Die *die, struct function_stmts *all)
{
	__autoarray struct instance_list instances = { 0 };
	const struct line_row *model = NULL;

	all->rows.nr = all->owned.nr = 0;
	find_instances(body, die, &instances);
	array__for_each(it, &instances) {
		Dwarf_Die other = (*it)->die;
		const struct line_row *row = row_of_entry(body, *it);
		struct line_row entry = { .addr = (*it)->entry, .view = (*it)->view };

		if (!(*it)->depth || entry.view == LAST_VIEW || !is_same_function(die, *it) ||
		    !addr_ranges__contain(&body->ranges, entry.addr))
			continue;
		if (die__origin(&other).addr == all->origin)
			model = model ?: row;
		array__add(&all->owned, { other.addr, row ? *row : entry });
	}
	array__for_each(row, body__rows(body)) {
		const struct body_instance *owner =
			row->is_stmt && line_row__same_place(row, model) ?
				owner_of_instance(&instances, row) :
				NULL;

		if (owner && is_same_function(die, owner))
			array__add(&all->owned, { owner->die.addr, *row });
	}
	array__for_each(stmt, &all->owned)
		array__add(&all->rows, stmt->row);
	array__sort(&all->owned, compare_owned);
	array__sort(&all->rows, compare_rows);
}

const struct line_rows *entry_stmts__find(struct body *body, Dwarf_Die *die,
					  struct line_rows *stmts)
{
	struct function_stmts *all = &body->stmts;

	if (all->origin != die__origin(die).addr) {
		all->origin = die__origin(die).addr;
		collect(body, die, all);
	}
	for (size_t i =
		     array__partition(&all->owned, it, (uintptr_t)it->owner < (uintptr_t)die->addr);
	     i < all->owned.nr && all->owned.v[i].owner == die->addr; i++)
		array__add(stmts, all->owned.v[i].row);
	duplicate_stmts__drop(body, stmts, true);
	return &all->rows;
}
