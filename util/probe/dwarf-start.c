// SPDX-License-Identifier: GPL-2.0-only
/*
 * A real function starts at its entry. An inlined copy has no such thing: its instructions are
 * mixed with the caller's, and may have been duplicated. gcc marks every place where one begins;
 * for other compilers the places are found from the flow of control. Where the code shows that a
 * place may not run exactly once for each call, it is given a doubt, which the user is told.
 */
#include "probe/dwarf-start.h"

#include "probe/dwarf-echo.h"
#include "probe/dwarf-frame.h"
#include "probe/dwarf-shift.h"
#include "probe/dwarf-unmarked.h"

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
	__autoarray struct die_list path = { 0 };
	Dwarf_Die caller = copy->function;

	if (!copy__is_inlined(copy))
		return strstr(debuginfo__symbol_at(info, die__entry_addr(&copy->die)), ".part.");
	/* The call of a part is not in the source, so it is given the place of the function. */
	if (function__is_from_llvm(&copy->function) ||
	    !same_number(&copy->die, DW_AT_call_line, DW_AT_decl_line) ||
	    !same_number(&copy->die, DW_AT_call_column, DW_AT_decl_column))
		return false;
	die__ancestors(&copy->function, &copy->die, &path);
	array__for_each(ancestor, &path)
		if (dwarf_tag(ancestor) == DW_TAG_inlined_subroutine)
			caller = *ancestor;
	return die__origin(&caller).addr == die__origin(&copy->die).addr;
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

static bool is_loop_head(struct body *body, const struct addr_ranges *ranges, u64 addr)
{
	__autofree bool *members = NULL;
	const struct flow *flow;
	u32 start;

	if (!code__may_jump_to(body->info, ranges, addr))
		return false;
	flow = body__flow(body);
	start = flow__find(flow, addr);
	members = flow__insns_in(flow, ranges);
	return start != FLOW_NOWHERE && members[start] &&
	       flow__repeats_within(flow, members, start);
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

/* The row that marks the copy's start, if others like it can only be copies of it. */
static const struct line_row *find_marker(struct body *body, Dwarf_Die *die, u64 addr, u32 view)
{
	const struct line_row *marker = NULL;

	array__for_each(row, body__rows(body)) {
		/* In a function that a macro defines, all statements are in one place. */
		if (marker && row->is_stmt)
			return line_row__same_place(row, marker) ? NULL : marker;
		if (row->addr == addr && row->view == view && row->is_stmt && row->column &&
		    row->line == die__number(die, DW_AT_decl_line, 0) &&
		    row->column == die__number(die, DW_AT_decl_column, 0))
			marker = row;
	}
	return marker;
}

static u64 distance_to(const struct instance *instance, u64 addr)
{
	u64 least = UINT64_MAX;

	/* A marker comes before its code, so code that has ended is further away. */
	array__for_each(range, &instance->ranges)
		least = min(least, addr < range->start ? range->start - addr :
				   addr < range->end   ? 0 :
							 4 * (addr - range->end + 1));
	return least;
}

/* The instance that ROW, a marker of a function declared at its line, starts. */
static const struct instance *owner_of(struct body *body, const struct line_row *row,
				       const char *name)
{
	const struct instance *best = NULL;
	size_t len = dwarf_index__key_len(name);

	array__for_each(instance, body__instances(body)) {
		Dwarf_Die die = instance->die;

		if (instance->entry == row->addr && instance->view == row->view)
			return instance;
		if (instance->depth && instance->decl_line == row->line &&
		    !strncmp(die__name(&die), name, len) &&
		    (!best || distance_to(instance, row->addr) <= distance_to(best, row->addr)))
			best = instance;
	}
	return best;
}

static void add_marked_start(struct body *body, struct spot spot, const struct addr_ranges *ranges,
			     u64 addr, u32 view, struct spots *spots)
{
	__autofree bool *loop = NULL;

	spot.addr = spot.scope.pc = addr;
	spot.scope.view = view;
	if (is_loop_head(body, ranges, addr))
		loop = flow__insns_in(body__flow(body), ranges);
	if (addr_ranges__contain(&body->ranges, addr))
		body__add_spot(body, &spot, loop, spots);
}

/* The entry names one start. Unrolled loops and threaded jumps make more, found by their rows. */
static void add_marked_starts(struct body *body, struct spot spot, const struct addr_ranges *ranges,
			      struct spots *spots)
{
	Dwarf_Die *die = &spot.scope.copy.die;
	u64 entry = die__entry_addr(die);
	u32 view = die__entry_view(die);
	const struct line_row *marker = find_marker(body, die, entry, view);
	__autoarray struct line_rows markers = { 0 };

	if (!marker) {
		add_marked_start(body, spot, ranges, entry, view, spots);
		return;
	}
	array__for_each(row, body__rows(body)) {
		const struct instance *owner;

		if (!row->is_stmt || !line_row__same_place(row, marker))
			continue;
		owner = row == marker ? NULL : owner_of(body, row, die__name(die));
		if (row == marker || (owner && owner->die.addr == die->addr))
			array__add(&markers, *row);
	}
	body__drop_echoes(body, &markers, true);
	array__for_each(row, &markers)
		add_marked_start(body, spot, ranges, row->addr, row->view, spots);
}

void body__add_starts(struct body *body, struct copy *copy, struct spots *spots)
{
	struct spot spot = { .scope = { .copy = *copy, .view = LAST_VIEW, .is_start = true } };
	__autoarray struct addr_ranges ranges = { 0 };
	__autofree bool *members = NULL;

	body__select(body, copy);
	if (!copy__is_inlined(copy)) {
		add_function_start(body, spot, spots);
		return;
	}
	die__ranges(&copy->die, &ranges);
	if (die__entry_view(&copy->die) != LAST_VIEW) {
		add_marked_starts(body, spot, &ranges, spots);
		return;
	}
	if (!ranges.nr)
		return;
	spot.addr = spot.scope.pc = ranges.v[0].start;
	members = flow__insns_in(body__flow(body), &ranges);
	body__add_ways_in(body, members, &spot, spots);
}
