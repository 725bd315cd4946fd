// SPDX-License-Identifier: GPL-2.0-only
/*
 * A real function starts at its entry. An inlined copy has no such thing: its instructions are
 * mixed with the caller's, and may have been duplicated. Its starts come from gcc's markers, if it
 * has any (dwarf-markers), and from the flow of control (dwarf-region, dwarf-proof). Where the code
 * shows that they may not run exactly once for each call, they get a doubt, which the user is told.
 */
#include "probe/source/start.h"

#include "dwarf/producer.h"
#include "probe/doubt/recursion.h"
#include "probe/doubt/unrolled-loops.h"
#include "probe/doubt/vanished-calls.h"
#include "probe/source/entry-stmts.h"
#include "probe/source/proof.h"

/*
 * The checks for loops read the whole body. They are made for only so many copies of one function
 * in it, since a doubt on any copy marks the function.
 */
#define MAX_COPIES_CHECKED 32

#define RECURSION_AS_LOOP \
	"it loops back to its first statement; if the source has it call itself there, those calls are missed"

static bool same_number(Dwarf_Die *die, unsigned int a, unsigned int b)
{
	return die__number(die, a, 0) == die__number(die, b, 0);
}

static bool same_call(Dwarf_Die *a, Dwarf_Die *b)
{
	return die__number(a, DW_AT_call_line, 0) == die__number(b, DW_AT_call_line, 0) &&
	       die__number(a, DW_AT_call_column, 0) == die__number(b, DW_AT_call_column, 0);
}

bool copy__is_split_part(struct debuginfo *info, struct copy *copy)
{
	Dwarf_Die caller;

	if (!copy__is_inlined(copy))
		return strstr(debuginfo__symbol_at(info, debuginfo__entry_addr(info, &copy->die)),
			      ".part.");
	/* The call of a part is not in the source, so it is given the place of the function. */
	if (function__is_from_llvm(&copy->function) ||
	    !same_number(&copy->die, DW_AT_call_line, DW_AT_decl_line) ||
	    !same_number(&copy->die, DW_AT_call_column, DW_AT_decl_column))
		return false;
	caller = copy__caller(copy);
	/* gcc may have merged the identical parts of two functions, and kept the name of one. */
	return die__origin(&caller).addr == die__origin(&copy->die).addr ||
	       (die__number(&copy->die, DW_AT_call_column, 0) &&
		!die__flag(&copy->die, DW_AT_artificial) &&
		same_number(&copy->die, DW_AT_call_file, DW_AT_decl_file) &&
		die__number(&caller, DW_AT_decl_line, 0) !=
			die__number(&copy->die, DW_AT_decl_line, 0));
}

static bool is_in_split_part(struct debuginfo *info, struct copy *copy)
{
	__autoarray struct die_list path = { 0 };

	array__add(&path, copy->function);
	die__ancestors(&copy->function, &copy->die, &path);
	array__for_each(ancestor, &path) {
		if (dwarf_tag(ancestor) != DW_TAG_lexical_block &&
		    copy__is_split_part(info,
					&(struct copy){ copy->unit, copy->function, *ancestor }))
			return true;
	}
	return false;
}

bool copy__began_before_split(struct debuginfo *info, struct copy *copy, struct copies *all)
{
	if (die__entry_view(&copy->die) != LAST_VIEW || function__is_from_llvm(&copy->function) ||
	    !is_in_split_part(info, copy))
		return false;
	array__for_each(other, all) {
		if (copy__is_inlined(other) && die__entry_view(&other->die) != LAST_VIEW &&
		    die__origin(&other->die).addr == die__origin(&copy->die).addr &&
		    same_call(&other->die, &copy->die) && !is_in_split_part(info, other))
			return true;
	}
	return false;
}

static void add_function_start(struct body *body, struct spot spot, struct spots *spots)
{
	const u8 *code;
	size_t size;

	spot.addr = spot.scope.pc = body->entry;
	spot.scope.view = 0;
	if (die__language(&body->copy.function) == LANGUAGE_GO) {
		code = debuginfo__code(body->info, body->entry, &size);
		if (code)
			spot.addr += arch__go_stack_check_size(code, size);
	}
	array__add(spots, spot);
}

static const char *doubt_of_loops(struct body *body, const struct addr_ranges *ranges,
				  const struct spot *spot)
{
	__autofree bool *members = flow__insns_in(body__flow(body), ranges);

	if (body__has_unrolled_turns(body, &spot->scope, members))
		return DOUBT_UNROLLED_TURNS;
	return body__doubt_of_lost_loop(body, members,
					flow__find(body__flow(body), spot->scope.pc));
}

static void add_inlined_starts(struct body *body, struct spot model, struct spots *spots)
{
	Dwarf_Die *die = &model.scope.copy.die;
	__cleanup(region__release) struct region region = { 0 };
	__autoarray struct addr_ranges ranges = { 0 };
	__autoarray struct line_rows markers = { 0 };
	const struct line_rows *all_markers = &markers;
	size_t before = spots->nr;
	struct spot *first;

	die__ranges(die, &ranges);
	if (die__entry_view(die) != LAST_VIEW)
		all_markers = body__find_markers(body, die, &markers);
	if (!markers.nr && (!ranges.nr || die__entry_view(die) != LAST_VIEW))
		return;
	model.addr = model.scope.pc = markers.nr ? markers.v[0].addr : ranges.v[0].start;
	region__init(&region, body, &ranges, &markers, all_markers);
	region__add_starts(&region, &markers, &model, spots);
	if (spots->nr == before || !body__is_optimized(body))
		return;
	first = &spots->v[before];
	if (!first->doubt && !markers.nr && body->nr_like_last <= MAX_COPIES_CHECKED)
		first->doubt = doubt_of_loops(body, &ranges, first);
	first->doubt = first->doubt ?: region__doubt_of_vanished_calls(&region);
}

static void select_copy(struct body *body, struct copy *copy)
{
	const void *origin = die__origin(&copy->die).addr;

	body__select(body, copy);
	body->nr_like_last = origin == body->last_origin ? body->nr_like_last + 1 : 1;
	body->last_origin = origin;
}

const char *body__doubt_of_recursion(struct body *body, struct copy *copy)
{
	body__select(body, copy);
	return body->nr_like_last <= MAX_COPIES_CHECKED && body__may_recurse_by_loop(body, copy) ?
		       RECURSION_AS_LOOP :
		       NULL;
}

void body__add_starts(struct body *body, struct copy *copy, struct spots *spots)
{
	struct spot spot = { .scope = { .copy = *copy, .view = LAST_VIEW, .is_start = true } };

	select_copy(body, copy);
	if (copy__is_inlined(copy))
		add_inlined_starts(body, spot, spots);
	else
		add_function_start(body, spot, spots);
}
