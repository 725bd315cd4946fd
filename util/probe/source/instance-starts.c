// SPDX-License-Identifier: GPL-2.0-only
/*
 * An out-of-line function starts at its entry. The starts of an inlined instance come from its
 * is_stmt rows, if gcc has left any, and from the control flow. probe/source/find-dwarf.c has the
 * overview.
 */
#include "probe/source/instance-starts.h"

#include "dwarf/producer.h"
#include "probe/doubt/doubt.h"
#include "probe/source/entry-stmts.h"
#include "probe/source/region-cut.h"

static bool same_number(Dwarf_Die *die, unsigned int a, unsigned int b)
{
	return die__number(die, a, 0) == die__number(die, b, 0);
}

static bool same_call(Dwarf_Die *a, Dwarf_Die *b)
{
	return die__number(a, DW_AT_call_line, 0) == die__number(b, DW_AT_call_line, 0) &&
	       die__number(a, DW_AT_call_column, 0) == die__number(b, DW_AT_call_column, 0);
}

bool instance_starts__is_split_part(struct debuginfo *info, struct instance *instance)
{
	Dwarf_Die caller;

	if (!instance__is_inlined(instance))
		return strstr(
			debuginfo__symbol_of(info, debuginfo__entry_addr(info, &instance->die)),
			".part.");
	/*
	 * The call of a part is not in the source, so gcc gives it the source position of the
	 * function.
	 */
	if (producer__is_llvm(&instance->function) ||
	    !same_number(&instance->die, DW_AT_call_line, DW_AT_decl_line) ||
	    !same_number(&instance->die, DW_AT_call_column, DW_AT_decl_column))
		return false;
	caller = instance__caller(instance);
	/* gcc may have merged the identical parts of two functions, and kept the name of one. */
	return die__origin(&caller).addr == die__origin(&instance->die).addr ||
	       (die__number(&instance->die, DW_AT_call_column, 0) &&
		!die__flag(&instance->die, DW_AT_artificial) &&
		same_number(&instance->die, DW_AT_call_file, DW_AT_decl_file) &&
		die__number(&caller, DW_AT_decl_line, 0) !=
			die__number(&instance->die, DW_AT_decl_line, 0));
}

static bool is_in_split_part(struct debuginfo *info, struct instance *instance)
{
	__autoarray struct die_list path = { 0 };

	array__add(&path, instance->function);
	die__ancestors(&instance->function, &instance->die, &path);
	array__for_each(ancestor, &path) {
		if (dwarf_tag(ancestor) != DW_TAG_lexical_block &&
		    instance_starts__is_split_part(
			    info,
			    &(struct instance){ instance->unit, instance->function, *ancestor }))
			return true;
	}
	return false;
}

bool instance_starts__began_before_split(struct debuginfo *info, struct instance *instance,
					 struct instances *all)
{
	if (die__entry_view(&instance->die) != LAST_VIEW ||
	    producer__is_llvm(&instance->function) || !is_in_split_part(info, instance))
		return false;
	array__for_each(other, all) {
		if (instance__is_inlined(other) && die__entry_view(&other->die) != LAST_VIEW &&
		    die__origin(&other->die).addr == die__origin(&instance->die).addr &&
		    same_call(&other->die, &instance->die) && !is_in_split_part(info, other))
			return true;
	}
	return false;
}

static void add_function_start(struct body *body, struct site_candidate candidate,
			       struct site_candidates *candidates)
{
	const u8 *code;
	size_t size;

	candidate.addr = candidate.scope.pc = body->entry;
	candidate.scope.view = 0;
	if (die__language(&body->instance.function) == LANGUAGE_GO) {
		code = debuginfo__code(body->info, body->entry, &size);
		if (code)
			candidate.addr += arch__go_stack_check_size(code, size);
	}
	array__add(candidates, candidate);
}

static bool has_line_in(struct body *body, const struct addr_range *range)
{
	const struct line_rows *rows = body__rows(body);

	for (const struct line_row *row = body__row_of(body, range->start);
	     row && row < rows->v + rows->nr && row->addr < range->end; row++) {
		if (row->line)
			return true;
	}
	return false;
}

/*
 * Even without optimisation, LLVM may compute the addresses of globals at the function's entry.
 * That code has no line, but is counted to an instance that uses them.
 */
static void drop_hoisted_ranges(struct body *body, struct addr_ranges *ranges)
{
	if (ranges->nr < 2 || body__is_optimized(body) ||
	    !producer__is_llvm(&body->instance.function))
		return;
	for (size_t i = ranges->nr; i-- > 0 && ranges->nr > 1;) {
		if (!has_line_in(body, &ranges->v[i]))
			memmove(&ranges->v[i], &ranges->v[i + 1],
				(--ranges->nr - i) * sizeof(*ranges->v));
	}
}

static void add_inlined_starts(struct body *body, struct site_candidate model,
			       struct site_candidates *candidates)
{
	Dwarf_Die *die = &model.scope.instance.die;
	__cleanup(region__release) struct region region = { 0 };
	__autoarray struct addr_ranges ranges = { 0 };
	__autoarray struct line_rows stmts = { 0 };
	const struct line_rows *all_stmts = &stmts;
	size_t before = candidates->nr;
	struct site_candidate *first;

	die__ranges(die, &ranges);
	drop_hoisted_ranges(body, &ranges);
	if (die__entry_view(die) != LAST_VIEW)
		all_stmts = entry_stmts__find(body, die, &stmts);
	if (!stmts.nr && (!ranges.nr || die__entry_view(die) != LAST_VIEW))
		return;
	model.addr = model.scope.pc = stmts.nr ? stmts.v[0].addr : ranges.v[0].start;
	region__init(&region, body, &ranges, &stmts, all_stmts);
	region_cut__add_starts(&region, &stmts, &model, candidates);
	if (candidates->nr == before || !body__is_optimized(body))
		return;
	for (size_t i = before; stmts.nr && i < candidates->nr; i++)
		candidates->v[i].doubt =
			candidates->v[i].doubt ?:
				doubt__of_marked_start(body, &ranges, candidates->v[i].addr);
	first = &candidates->v[before];
	first->doubt =
		first->doubt ?: doubt__of_inlined_call(&region, &ranges, &first->scope, stmts.nr);
}

static void select_instance(struct body *body, struct instance *instance)
{
	const void *origin = die__origin(&instance->die).addr;

	body__select(body, instance);
	body->nr_like_last = origin == body->last_origin ? body->nr_like_last + 1 : 1;
	body->last_origin = origin;
}

void instance_starts__add(struct body *body, struct instance *instance,
			  struct site_candidates *candidates)
{
	struct site_candidate candidate = {
		.scope = { .instance = *instance, .view = LAST_VIEW, .is_start = true }
	};

	select_instance(body, instance);
	if (instance__is_inlined(instance))
		add_inlined_starts(body, candidate, candidates);
	else
		add_function_start(body, candidate, candidates);
}
