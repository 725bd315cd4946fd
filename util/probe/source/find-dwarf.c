// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a query to sites: the name gives copies (dwarf-match), the copies give spots (dwarf-start,
 * dwarf-source), and here those are put in order and given names.
 */
#include "probe/source/find-dwarf.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/search.h"
#include "dwarf/names.h"
#include "dwarf/producer.h"
#include "dwarf/source-path.h"
#include "probe/source/coroutine.h"
#include "probe/source/line-query.h"
#include "probe/source/start.h"
#include "probe/source/structor-variants.h"

#define SHARED_START "several calls or statements start at this one instruction"

static void add_spot(struct debuginfo *info, struct spots *spots, struct copy *copy, u64 addr)
{
	bool is_start = addr == debuginfo__entry_addr(info, &copy->function);

	array__add(spots, { addr, .scope = { *copy, addr, is_start ? 0 : LAST_VIEW,
					     .is_start = is_start } });
}

static bool jumps_or_calls(struct debuginfo *info, Dwarf_Die *function, u64 target)
{
	__autoarray struct addr_ranges ranges = { 0 };
	struct insn insn;
	size_t size;

	die__ranges(function, &ranges);
	array__for_each(range, &ranges) {
		for (u64 addr = range->start; addr < range->end; addr += insn.size) {
			const u8 *code = debuginfo__code(info, addr, &size);

			if (!code || !arch__decode_insn(code, size, addr, &insn))
				return true;
			/* In a module, it may be a call that is still to be relocated. */
			if (insn.target == target ||
			    (info->is_relocatable && insn.target == addr + insn.size &&
			     DEBUGINFO_REL_SECTION(addr) != DEBUGINFO_REL_SECTION(target)))
				return true;
		}
	}
	return false;
}

/* The return of a part is that of the call, unless a head that is probed too has called it. */
static bool is_called_by_head(struct debuginfo *info, struct copies *copies, struct copy *part)
{
	u64 entry = debuginfo__entry_addr(info, &part->die);

	array__for_each(copy, copies)
		if (copy != part && !copy__is_inlined(copy) &&
		    die__origin(&copy->die).addr == die__origin(&part->die).addr &&
		    !copy__is_split_part(info, copy) && jumps_or_calls(info, &copy->die, entry))
			return true;
	return false;
}

/* A header's "extern inline" wrapper, as for _FORTIFY_SOURCE, calls the function of its name. */
static bool is_wrapper(struct debuginfo *info, const struct site_query *query, struct copy *copy)
{
	struct copy real;

	if (die__language(&copy->die) != LANGUAGE_C || !die__flag(&copy->die, DW_AT_external) ||
	    source_name__is_glob(query->function ?: ""))
		return false;
	for (size_t i = 0; i < query->nr_entries; i++) {
		/* Else the call is that of a part, or of itself. */
		if (debuginfo__function_at(info, query->entries[i], &real) &&
		    die__number(&real.die, DW_AT_decl_line, 0) ==
			    die__number(&copy->die, DW_AT_decl_line, 0))
			continue;
		if (jumps_or_calls(info, &copy->die, query->entries[i]))
			return true;
	}
	return false;
}

static bool names_a_part(const struct site_query *query)
{
	return query->function && strstr(query->function, ".part.");
}

static bool is_unnamed_resumption(struct debuginfo *info, const struct site_query *query,
				  struct copy *copy)
{
	return !symbol_name__is_resumption(query->function ?: "") &&
	       copy__is_resumption(info, copy);
}

static struct error *find_offsets(struct debuginfo *info, const struct site_query *query,
				  struct copies *copies, struct spots *spots)
{
	const char *name = NULL;

	array__for_each(copy, copies) {
		u64 addr = debuginfo__entry_addr(info, &copy->die) + query->offset;

		if (copy__is_inlined(copy) || is_unnamed_resumption(info, query, copy) ||
		    (copy__is_split_part(info, copy) && !names_a_part(query)))
			continue;
		name = die__name(&copy->die);
		if (!die__covers(&copy->die, addr))
			return error__new(ERANGE, "offset %" PRIu64 " is past the end of '%s'",
					  query->offset, name);
		add_spot(info, spots, copy, addr);
	}
	return NULL;
}

/* Brings together the instances of one function in one body, which share their markers. */
static int compare_by_origin(const void *left, const void *right)
{
	struct copy a = *(const struct copy *)left, b = *(const struct copy *)right;

	return compare(a.unit, b.unit)                                                 ?:
		       compare((uintptr_t)a.function.addr, (uintptr_t)b.function.addr) ?:
		       compare((uintptr_t)die__origin(&a.die).addr, (uintptr_t)die__origin(&b.die).addr) ?:
		       compare((uintptr_t)a.die.addr, (uintptr_t)b.die.addr);
}

static void find_starts(struct debuginfo *info, const struct site_query *query,
			struct copies *copies, struct spots *spots)
{
	__cleanup(body__release) struct body body = { .info = info };

	array__sort(copies, compare_by_origin);
	array__for_each(copy, copies) {
		size_t before = spots->nr;
		bool is_part;

		if (is_unnamed_resumption(info, query, copy) ||
		    (!text__after(query->function ?: "_Z", "_Z") &&
		     copy__is_spare_variant(info, copy)))
			continue;
		if (copy__is_inlined(copy) &&
		    (query->is_return || query->no_inlines || is_wrapper(info, query, copy) ||
		     copy__began_before_split(info, copy, copies)))
			continue;
		is_part = copy__is_split_part(info, copy) && !names_a_part(query);
		if (query->is_return) {
			if (!is_part || !is_called_by_head(info, copies, copy))
				add_spot(info, spots, copy,
					 debuginfo__entry_addr(info, &copy->die));
		} else if (!is_part ||
			   (query->no_inlines && !is_called_by_head(info, copies, copy))) {
			body__add_starts(&body, copy, spots);
		}
		if (!is_part && spots->nr > before)
			spots->v[before].doubt =
				body__doubt_of_recursion(&body, copy) ?: spots->v[before].doubt;
	}
}

static int compare_spots(const void *a, const void *b)
{
	const struct site_scope *x = &((const struct spot *)a)->scope;
	const struct site_scope *y = &((const struct spot *)b)->scope;

	if (((const struct spot *)a)->addr != ((const struct spot *)b)->addr)
		return compare(((const struct spot *)a)->addr, ((const struct spot *)b)->addr);
	if (x->copy.unit != y->copy.unit)
		return compare(x->copy.unit, y->copy.unit);
	return compare((uintptr_t)x->copy.die.addr, (uintptr_t)y->copy.die.addr) ?:
		       compare(x->view, y->view);
}

/* Whether SPOT, at the address of KEPT, stands for something else that happens there. */
static bool is_another(struct spot *kept, struct spot *spot)
{
	struct copy *old = &kept->scope.copy, *new = &spot->scope.copy;

	/* Aliases, and functions that the linker has merged, are one call under several DIEs. */
	if (!old->die.addr || old->function.addr != new->function.addr ||
	    !compare_spots(kept, spot))
		return false;
	if (!spot->scope.line)
		return true;
	if (kept->scope.line == spot->scope.line &&
	    streq(die__name(&old->die), die__name(&new->die)))
		kept->doubt = SHARED_START;
	return false;
}

static void merge_spots(struct spots *spots)
{
	size_t kept = 0;

	array__sort(spots, compare_spots);
	array__for_each(spot, spots) {
		bool is_new = true;

		for (size_t i = kept; is_new && i-- && spots->v[i].addr == spot->addr;)
			is_new = is_another(&spots->v[i], spot);
		if (is_new)
			spots->v[kept++] = *spot;
	}
	spots->nr = kept;
}

static char *short_name(Dwarf_Die *function)
{
	char *name = function__full_name(function);

	name[source_name__len(name)] = 0;
	return name;
}

static void add_offset(struct copy *copy, const struct source_site *site, struct strbuf *label)
{
	__autoarray struct addr_ranges ranges = { 0 };
	u64 start = site->function_addr;

	die__ranges(&copy->function, &ranges);
	array__for_each(range, &ranges) {
		if (site->addr >= range->start && site->addr < range->end &&
		    range->start != start) {
			strbuf__addstr(label, ".cold");
			start = range->start;
		}
	}
	if (site->addr != start)
		strbuf__addf(label, "+%" PRIu64, site->addr - start);
}

static char *make_label(struct debuginfo *info, struct spot *spot, const struct source_site *site)
{
	struct copy *copy = &spot->scope.copy;
	bool is_call = site->is_inlined && !spot->scope.line;
	__autofree char *path =
		debuginfo__path(info, &copy->die, is_call ? DW_AT_call_file : DW_AT_decl_file);
	__autofree char *holder = short_name(&copy->function);
	const char *symbol = debuginfo__symbol_at(info, site->function_addr);
	const char *suffix =
		site->language == LANGUAGE_GO || *symbol == '_' ? NULL : strchr(symbol, '.');
	u64 line = spot->scope.line ?:
			   die__number(&copy->die, is_call ? DW_AT_call_line : DW_AT_decl_line, 0);
	STRBUF(label);

	if (site->is_inlined)
		strbuf__addf(&label, "%s (inlined in ", site->function);
	strbuf__addf(&label, "%s%s", holder, suffix ?: "");
	add_offset(copy, site, &label);
	if (path && line && (spot->scope.is_start || spot->scope.line))
		strbuf__addf(&label, "%s%s:%" PRIu64 ")", site->is_inlined ? ", " : " (",
			     source_path__base(path), line);
	else if (site->is_inlined)
		strbuf__addch(&label, ')');
	return strbuf__detach(&label);
}

static void add_site(struct debuginfo *info, struct spot *spot, struct source_sites *sites)
{
	struct source_site *site = array__push(&sites->list);
	struct copy *copy = &spot->scope.copy;

	site->addr = spot->addr;
	site->function_addr =
		copy->die.addr ? debuginfo__entry_addr(info, &copy->function) : spot->scope.pc;
	site->at_entry = spot->addr == site->function_addr ||
			 (copy->die.addr && spot->scope.pc == site->function_addr &&
			  !spot->scope.skipped.regs);
	site->language = LANGUAGE_OTHER;
	site->is_doubtful = spot->doubt;
	if (!copy->die.addr)
		return;
	site->scope = xmemdup(&spot->scope, sizeof(spot->scope));
	site->is_inlined = copy__is_inlined(copy);
	site->language = die__language(&copy->die);
	site->function = short_name(&copy->die);
	site->label = make_label(info, spot, site);
}

static size_t count_functions(struct debuginfo *info, struct spots *spots)
{
	const void *last_origin = NULL;
	STRLIST(identities);
	size_t nr = 0;

	array__for_each(spot, spots) {
		Dwarf_Die *die = &spot->scope.copy.die;

		if (!die->addr) {
			nr++;
		} else if (die__origin(die).addr != last_origin) {
			array__add(&identities, function__identity(info, die));
			last_origin = die__origin(die).addr;
		}
	}
	array__sort(&identities, compare_strings);
	for (size_t i = 0; i < identities.nr; i++)
		nr += !i || !streq(identities.v[i], identities.v[i - 1]);
	return nr;
}

static bool is_by_line(const struct site_query *query)
{
	return query->pattern || (query->has_line && (query->line || !query->function));
}

static bool any_is_optimized(const struct spots *spots)
{
	array__for_each(spot, spots) {
		if (spot->scope.copy.function.addr &&
		    function__is_optimized(&spot->scope.copy.function))
			return true;
	}
	return false;
}

static void tell_doubts(const struct site_query *query, const struct spots *spots,
			const struct source_sites *sites)
{
	bool has_doubt = false;

	for (size_t i = 0; i < spots->nr; i++) {
		const struct source_site *site = &sites->list.v[i];

		if (!spots->v[i].doubt)
			continue;
		pr_warning_about("the count may not be the source's", site->function,
				 "the count may not be the source's at %s: %s", site->label,
				 spots->v[i].doubt);
		has_doubt = true;
	}
	if (!has_doubt && is_by_line(query) && any_is_optimized(spots))
		pr_notice(
			"in optimised code, a few lines in a hundred run more or less often than the source says, and leave no sign of it; a function's count is surer");
}

static struct error *find_spots(struct debuginfo *info, const struct site_query *query,
				struct spots *spots, struct strlist *skipped)
{
	bool by_line = is_by_line(query);
	bool by_offset = query->has_offset && query->offset;
	__cleanup(matches__release) struct matches matches = { 0 };

	if (!query->function && !query->nr_entries)
		return query->file ? source__find_spots(info, query, NULL, spots) : NULL;
	matches__find(&matches, info, site_query__function(query));
	if (by_line && matches.copies.nr)
		return source__find_spots(info, query, &matches.copies, spots);
	if (by_line && matches.plain_entries.nr)
		return debuginfo__hint_gaps(
			info, error__new(ENOENT, "the function has no DWARF, which lines need"));
	if (by_offset)
		TRY(find_offsets(info, query, &matches.copies, spots));
	else
		find_starts(info, query, &matches.copies, spots);
	array__for_each(entry, &matches.plain_entries)
		array__add(spots, { *entry + (by_offset ? query->offset : 0), .scope.pc = *entry });
	if (by_offset || query->is_return || query->no_inlines) {
		array__for_each(copy, &matches.copies) {
			if (copy__is_inlined(copy) && !copy__is_split_part(info, copy) &&
			    !copy__is_spare_variant(info, copy))
				array__add(skipped, short_name(&copy->die));
		}
	}
	return NULL;
}

struct error *debuginfo__find_sites(struct debuginfo *info, const struct site_query *query,
				    struct source_sites *sites)
{
	__autoarray struct spots spots = { 0 };
	size_t kept = 0;

	TRY(find_spots(info, query, &spots, &sites->skipped));
	array__for_each(spot, &spots) {
		if (query->no_inlines && copy__is_inlined(&spot->scope.copy))
			array__add(&sites->skipped, short_name(&spot->scope.copy.die));
		else
			spots.v[kept++] = *spot;
	}
	spots.nr = kept;
	merge_spots(&spots);
	array__for_each(spot, &spots)
		add_site(info, spot, sites);
	sites->nr_functions = count_functions(info, &spots);
	tell_doubts(query, &spots, sites);
	return NULL;
}

struct error *debuginfo__site_at(struct debuginfo *info, u64 addr, struct source_sites *sites)
{
	__autoarray struct spots spots = { 0 };
	struct copy copy;

	if (!debuginfo__function_at(info, addr, &copy))
		return error__new(ENOENT, "no function with DWARF holds address %#" PRIx64, addr);
	add_spot(info, &spots, &copy, addr);
	add_site(info, spots.v, sites);
	sites->nr_functions = 1;
	return NULL;
}
