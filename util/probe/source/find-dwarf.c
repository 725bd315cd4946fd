// SPDX-License-Identifier: GPL-2.0-only
/*
 * Statement starts: how a line or an inlined call becomes probe addresses.
 *
 * A probe on a function or a line should fire once each time that the source gets there. For an
 * out-of-line function the address is its entry. A line or an inlined call has no entry: the
 * optimiser mixes its instructions with others, hoists some and duplicates some. A probe on its
 * lowest address would miss the paths that skip that instruction, and a probe on each of its ranges
 * would count one call several times. What is wanted is a set of addresses such that each execution
 * passes exactly one.
 *
 * There are two kinds of evidence. With optimisation, gcc emits an is_stmt row in the line table
 * wherever a statement or an inlined call begins, and keeps it there when the instructions move
 * away. Those rows are the first choice, although gcc sometimes duplicates or loses one. LLVM's
 * rows only say which line an instruction came from. Then the starts are worked out from the
 * control flow, and from the calls, stores and branches, which the optimiser keeps in order.
 *
 * The steps are these:
 *
 *  - dwarf/match.c turns a name into instances, out-of-line and inlined.
 *  - For a call, instance-starts.c collects the is_stmt rows (entry-stmts.c), finds where a call
 *    can be in progress (probe/code/region.c), and puts a probe on each way in (region-cut.c).
 *  - For a line, line-query.c and statement.c find its rows in each instance. They use its is_stmt
 *    rows if it has any, and otherwise the control flow (inline-starts.c).
 *  - nearby-insn.c moves a probe off an instruction on which the kernel allows none.
 *  - This file sorts the candidates, merges those that are the same, and labels them.
 *
 * Where no exact set exists, or probe/doubt/ sees signs that the set is wrong, the sites carry a
 * doubt, and the user gets a warning.
 */
#include "probe/source/find-dwarf.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/search.h"
#include "dwarf/names.h"
#include "dwarf/producer.h"
#include "dwarf/source-path.h"
#include "probe/doubt/doubt.h"
#include "probe/source/callees.h"
#include "probe/source/coroutine.h"
#include "probe/source/instance-starts.h"
#include "probe/source/line-query.h"
#include "probe/source/site-names.h"
#include "probe/source/structor-variants.h"

#define SHARED_START "several calls or statements start at this one instruction"

static void add_candidate(struct debuginfo *info, struct site_candidates *candidates,
			  struct instance *instance, u64 addr)
{
	bool is_start = addr == debuginfo__entry_addr(info, &instance->function);

	array__add(candidates, { addr, .scope = { *instance, addr, is_start ? 0 : LAST_VIEW,
						  .is_start = is_start } });
}

/*
 * The return of a ".part" function is that of the whole call, unless it was called by a head that
 * is probed too.
 */
static bool is_called_by_head(struct debuginfo *info, struct instances *instances,
			      struct instance *part)
{
	u64 entry = debuginfo__called_addr(info, debuginfo__entry_addr(info, &part->die));

	array__for_each(instance, instances)
		if (instance != part && !instance__is_inlined(instance) &&
		    die__origin(&instance->die).addr == die__origin(&part->die).addr &&
		    !instance_starts__is_split_part(info, instance) &&
		    callees__include(info, &instance->die, entry))
			return true;
	return false;
}

static bool names_a_part(const struct site_query *query)
{
	return query->function && strstr(query->function, ".part.");
}

static bool is_unnamed_resumption(struct debuginfo *info, const struct site_query *query,
				  struct instance *instance)
{
	return !coroutine__is_resumption_symbol(query->function ?: "") &&
	       coroutine__is_resumption(info, instance);
}

static struct error *find_offsets(struct debuginfo *info, const struct site_query *query,
				  struct instances *instances, struct site_candidates *candidates)
{
	const char *name = NULL;

	array__for_each(instance, instances) {
		u64 entry = debuginfo__entry_addr(info, &instance->die);
		u64 addr = max(entry, debuginfo__called_addr(info, entry) + query->offset);

		if (instance__is_inlined(instance) ||
		    is_unnamed_resumption(info, query, instance) ||
		    (instance_starts__is_split_part(info, instance) && !names_a_part(query)))
			continue;
		name = die__name(&instance->die);
		if (!die__covers(&instance->die, addr))
			return error__new(ERANGE, "offset %" PRIu64 " is past the end of '%s'",
					  query->offset, name);
		add_candidate(info, candidates, instance, addr);
	}
	return NULL;
}

/* Brings together the instances of one function in one body, which share their is_stmt rows. */
static int compare_by_origin(const void *left, const void *right)
{
	struct instance a = *(const struct instance *)left, b = *(const struct instance *)right;

	return compare(a.unit, b.unit)                                                 ?:
		       compare((uintptr_t)a.function.addr, (uintptr_t)b.function.addr) ?:
		       compare((uintptr_t)die__origin(&a.die).addr, (uintptr_t)die__origin(&b.die).addr) ?:
		       compare((uintptr_t)a.die.addr, (uintptr_t)b.die.addr);
}

static void find_starts(struct debuginfo *info, const struct site_query *query,
			struct instances *instances, struct site_candidates *candidates)
{
	__cleanup(body__release) struct body body = { .info = info };

	array__sort(instances, compare_by_origin);
	array__for_each(instance, instances) {
		size_t before = candidates->nr;
		bool is_part;

		if (is_unnamed_resumption(info, query, instance) ||
		    (!text__after(query->function ?: "_Z", "_Z") &&
		     structor_variant__is_spare(info, instance)))
			continue;
		if (instance__is_inlined(instance) &&
		    (query->is_return || query->no_inlines ||
		     instance__is_wrapper(info, query, instance) ||
		     instance_starts__began_before_split(info, instance, instances)))
			continue;
		is_part = instance_starts__is_split_part(info, instance) && !names_a_part(query);
		if (query->is_return) {
			if (!is_part || !is_called_by_head(info, instances, instance))
				add_candidate(info, candidates, instance,
					      debuginfo__entry_addr(info, &instance->die));
		} else if (!is_part ||
			   (query->no_inlines && !is_called_by_head(info, instances, instance))) {
			instance_starts__add(&body, instance, candidates);
		}
		if (!is_part && candidates->nr > before)
			candidates->v[before].doubt =
				doubt__of_recursion(&body, instance) ?: candidates->v[before].doubt;
	}
}

static int compare_candidates(const void *a, const void *b)
{
	const struct site_scope *x = &((const struct site_candidate *)a)->scope;
	const struct site_scope *y = &((const struct site_candidate *)b)->scope;

	if (((const struct site_candidate *)a)->addr != ((const struct site_candidate *)b)->addr)
		return compare(((const struct site_candidate *)a)->addr,
			       ((const struct site_candidate *)b)->addr);
	if (x->instance.unit != y->instance.unit)
		return compare(x->instance.unit, y->instance.unit);
	return compare((uintptr_t)x->instance.die.addr, (uintptr_t)y->instance.die.addr) ?:
		       compare(x->view, y->view);
}

/* Whether CANDIDATE, at the address of KEPT, stands for something else that happens there. */
static bool is_another(struct site_candidate *kept, struct site_candidate *candidate)
{
	struct instance *old = &kept->scope.instance, *new = &candidate->scope.instance;

	/* Aliases, and functions that the linker has merged, are one call under several DIEs. */
	if (!old->die.addr || old->function.addr != new->function.addr ||
	    !compare_candidates(kept, candidate))
		return false;
	if (!candidate->scope.line)
		return true;
	if (kept->scope.line == candidate->scope.line &&
	    streq(die__name(&old->die), die__name(&new->die)))
		kept->doubt = SHARED_START;
	return false;
}

static void merge_candidates(struct site_candidates *candidates)
{
	size_t kept = 0;

	array__sort(candidates, compare_candidates);
	array__for_each(candidate, candidates) {
		bool is_new = true;

		for (size_t i = kept; is_new && i-- && candidates->v[i].addr == candidate->addr;)
			is_new = is_another(&candidates->v[i], candidate);
		if (is_new)
			candidates->v[kept++] = *candidate;
	}
	candidates->nr = kept;
}

static void add_offset(const struct debuginfo *info, struct instance *instance,
		       const struct source_site *site, struct strbuf *label)
{
	__autoarray struct addr_ranges ranges = { 0 };
	u64 start = site->function_addr;

	die__ranges(&instance->function, &ranges);
	array__for_each(range, &ranges) {
		if (site->addr >= range->start && site->addr < range->end &&
		    range->start != start) {
			strbuf__addstr(label, ".cold");
			start = range->start;
		}
	}
	if (site->addr != start)
		strbuf__addf(label, "+%" PRIu64, site->addr - debuginfo__called_addr(info, start));
}

static char *make_label(struct site_names *names, struct site_candidate *candidate,
			const struct source_site *site)
{
	struct debuginfo *info = names->info;
	struct instance *instance = &candidate->scope.instance;
	bool is_call = site->is_inlined && !candidate->scope.line;
	__autofree char *path =
		debuginfo__path(info, &instance->die, is_call ? DW_AT_call_file : DW_AT_decl_file);
	__autofree char *holder = site_names__get(names, &instance->function);
	const char *symbol = debuginfo__symbol_of(info, site->function_addr);
	const char *suffix =
		site->language == LANGUAGE_GO || *symbol == '_' ? NULL : strchr(symbol, '.');
	u64 line =
		candidate->scope.line ?:
			die__number(&instance->die, is_call ? DW_AT_call_line : DW_AT_decl_line, 0);
	STRBUF(label);

	if (site->is_inlined)
		strbuf__addf(&label, "%s (inlined in ", site->function);
	strbuf__addf(&label, "%s%s", holder, suffix ?: "");
	add_offset(info, instance, site, &label);
	if (path && line && (candidate->scope.is_start || candidate->scope.line))
		strbuf__addf(&label, "%s%s:%" PRIu64 ")", site->is_inlined ? ", " : " (",
			     source_path__base(path), line);
	else if (site->is_inlined)
		strbuf__addch(&label, ')');
	return strbuf__detach(&label);
}

static void add_site(struct site_names *names, struct site_candidate *candidate,
		     struct source_sites *sites)
{
	struct debuginfo *info = names->info;
	struct source_site *site = array__push(&sites->list);
	struct instance *instance = &candidate->scope.instance;

	site->addr = candidate->addr;
	site->function_addr = instance->die.addr ?
				      debuginfo__entry_addr(info, &instance->function) :
				      candidate->scope.pc;
	site->at_entry = candidate->addr == site->function_addr ||
			 (instance->die.addr && candidate->scope.pc == site->function_addr &&
			  !candidate->scope.skipped.regs);
	site->language = LANGUAGE_OTHER;
	site->is_doubtful = candidate->doubt;
	if (!instance->die.addr)
		return;
	site->scope = xmemdup(&candidate->scope, sizeof(candidate->scope));
	site->is_inlined = instance__is_inlined(instance);
	site->language = die__language(&instance->die);
	site->function = site_names__get(names, &instance->die);
	site->label = make_label(names, candidate, site);
}

static size_t count_functions(struct debuginfo *info, struct site_candidates *candidates)
{
	const void *last_origin = NULL;
	STRLIST(identities);
	size_t nr = 0;

	array__for_each(candidate, candidates) {
		Dwarf_Die *die = &candidate->scope.instance.die;

		if (!die->addr) {
			nr++;
		} else if (die__origin(die).addr != last_origin) {
			array__add(&identities, match__identity(info, die));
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

static bool any_is_optimized(const struct site_candidates *candidates)
{
	array__for_each(candidate, candidates) {
		if (candidate->scope.instance.function.addr &&
		    producer__optimized(&candidate->scope.instance.function))
			return true;
	}
	return false;
}

static void tell_doubts(const struct site_query *query, const struct site_candidates *candidates,
			const struct source_sites *sites)
{
	bool has_doubt = false;

	for (size_t i = 0; i < candidates->nr; i++) {
		const struct source_site *site = &sites->list.v[i];

		if (!candidates->v[i].doubt)
			continue;
		doubt__warn(site->function, site->label, candidates->v[i].doubt);
		has_doubt = true;
	}
	if (!has_doubt && is_by_line(query) && any_is_optimized(candidates))
		pr_notice(
			"in optimised code, a few lines in a hundred run more or less often than the source says, and leave no sign of it; a function's count is surer");
}

static void drop_excluded(struct site_names *names, struct instances *instances)
{
	size_t kept = 0;

	array__for_each(instance, instances) {
		if (!site_names__is_excluded(names, &instance->die))
			instances->v[kept++] = *instance;
	}
	instances->nr = kept;
}

static struct error *find_candidates(struct site_names *names, struct site_candidates *candidates,
				     struct strlist *skipped)
{
	const struct site_query *query = names->query;
	struct debuginfo *info = names->info;
	bool by_line = is_by_line(query);
	bool by_offset = query->has_offset && query->offset;
	__cleanup(matches__release) struct matches matches = { 0 };

	if (!query->function && !query->nr_entries)
		return query->file ? line_query__find(info, query, NULL, candidates) : NULL;
	matches__find(&matches, info, site_query__function(query));
	array__for_each(instance, &matches.instances)
		site_names__learn(names, instance);
	drop_excluded(names, &matches.instances);
	if (by_line && matches.instances.nr)
		return line_query__find(info, query, &matches.instances, candidates);
	if (by_line && matches.plain_entries.nr)
		return debuginfo__hint_gaps(
			info, error__new(ENOENT, "the function has no DWARF, which lines need"));
	if (by_offset)
		TRY(find_offsets(info, query, &matches.instances, candidates));
	else
		find_starts(info, query, &matches.instances, candidates);
	array__for_each(entry, &matches.plain_entries)
		array__add(candidates,
			   { *entry + (by_offset ? query->offset : 0), .scope.pc = *entry });
	if (by_offset || query->is_return || query->no_inlines) {
		array__for_each(instance, &matches.instances) {
			if (instance__is_inlined(instance) &&
			    !instance__is_wrapper(info, query, instance) &&
			    !instance_starts__is_split_part(info, instance) &&
			    !structor_variant__is_spare(info, instance))
				array__add(skipped, site_names__get(names, &instance->die));
		}
	}
	return NULL;
}

struct error *dwarf_finder__find_sites(struct debuginfo *info, const struct site_query *query,
				       struct source_sites *sites)
{
	__autoarray struct site_candidates candidates = { 0 };
	__cleanup(site_names__release) struct site_names names = { .info = info, .query = query };
	size_t kept = 0;

	TRY(find_candidates(&names, &candidates, &sites->skipped));
	for (size_t i = 0; !query->function && !query->nr_entries && i < candidates.nr; i++)
		site_names__learn(&names, &candidates.v[i].scope.instance);
	array__for_each(candidate, &candidates) {
		if (query->no_inlines && instance__is_inlined(&candidate->scope.instance))
			array__add(&sites->skipped,
				   site_names__get(&names, &candidate->scope.instance.die));
		else
			candidates.v[kept++] = *candidate;
	}
	candidates.nr = kept;
	merge_candidates(&candidates);
	array__for_each(candidate, &candidates)
		add_site(&names, candidate, sites);
	sites->nr_functions = count_functions(info, &candidates);
	tell_doubts(query, &candidates, sites);
	return NULL;
}

struct error *dwarf_finder__site_at(struct debuginfo *info, u64 addr, struct source_sites *sites)
{
	__autoarray struct site_candidates candidates = { 0 };
	struct site_names names = { .info = info };
	struct instance instance;

	if (!debuginfo__function_at(info, addr, &instance))
		return error__new(ENOENT, "no function with DWARF holds address %#" PRIx64, addr);
	if (!die__covers(&instance.function, addr))
		addr = debuginfo__entry_addr(info, &instance.function);
	add_candidate(info, &candidates, &instance, addr);
	add_site(&names, candidates.v, sites);
	sites->nr_functions = 1;
	return NULL;
}
