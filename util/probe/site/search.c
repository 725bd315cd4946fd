// SPDX-License-Identifier: GPL-2.0-only

#include "probe/site/search.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "arch/insn.h"
#include "base/log.h"
#include "base/search.h"
#include "dwarf/names.h"
#include "probe/binary/find-symbol.h"
#include "probe/binary/ifunc.h"
#include "probe/site/find-usdt.h"
#include "probe/site/missing.h"
#include "probe/site/unused-code.h"
#include "probe/site/wrappers.h"
#include "probe/source/coroutine.h"
#include "probe/source/find-dwarf.h"
#include "probe/source/line-query.h"
#include "probe/source/site-names.h"

/* A symbol that matched, or an implementation of one that is an IFUNC. */
struct matched_symbol {
	u64 addr;
	const struct symbol *symbol;
	enum clone_kind clone;
	bool is_target;
};

struct function_search {
	struct binary *binary;
	const struct binary_query *query;
	const struct point_spec *point;
	struct binary_sites *sites;
	bool is_glob;
	ARRAY(struct matched_symbol) entries; /* by address */
	struct addr_list resolvers;
	struct strlist excluded; /* the query's, and what their functions are called here */
};

static void function_search__release(struct function_search *search)
{
	array__release(&search->entries);
	array__release(&search->resolvers);
	strlist__release(&search->excluded);
}

static struct error *add_ifunc(struct function_search *search, const struct symbol *resolver)
{
	__autoarray struct addr_list targets = { 0 };
	struct error *err = ifunc__find_targets(search->binary, resolver, &targets);

	array__add(&search->resolvers, resolver->addr);
	if (err && search->is_glob) {
		pr_warning_about("an IFUNC cannot be probed", resolver->name, "%s", err->message);
		error__delete(err);
		return NULL;
	}
	TRY(err);
	if (search->point->has_offset && search->point->offset)
		return error__hint(
			error__new(
				EINVAL,
				"'%s' is an IFUNC with %zu implementations, so an offset means nothing",
				resolver->name, targets.nr),
			"name one of the implementations");
	if (!search->is_glob)
		pr_notice("'%s' is an IFUNC: probing its %zu implementations", resolver->name,
			  targets.nr);
	array__for_each(addr, &targets)
		array__add(&search->entries,
			   { .addr = *addr, .symbol = resolver, .is_target = true });
	return NULL;
}

static int compare_entries(const void *left, const void *right)
{
	const struct matched_symbol *a = left, *b = right;

	return compare(a->addr, b->addr);
}

/* The first at an address gives its name to the function there. */
static int compare_entry_names(const void *left, const void *right)
{
	const struct matched_symbol *a = left, *b = right;

	return compare_entries(a, b)                       ?:
		       compare(b->is_target, a->is_target) ?:
							     strcmp(a->symbol->name, b->symbol->name);
}

static void keep_one_name_each(struct function_search *search)
{
	size_t kept = 0;

	array__sort(&search->entries, compare_entry_names);
	array__for_each(entry, &search->entries) {
		if (!kept || search->entries.v[kept - 1].addr != entry->addr)
			search->entries.v[kept++] = *entry;
	}
	search->entries.nr = kept;
}

/*
 * A glob after '!' applies to the name that results would show. A plain name leaves out its
 * function under any alias.
 */
static void list_excluded(struct function_search *search, const struct symbol_matches *matches)
{
	const struct strlist *names = search->query->excluded;

	for (size_t i = 0; names && i < names->nr; i++) {
		__autoarray struct symbol_matches aliases = { 0 };

		strlist__add(&search->excluded, names->v[i]);
		if (!source_name__is_glob(names->v[i]))
			symbol_matches__find(search->binary->symtab,
					     &(struct symbol_query){ .name = names->v[i] },
					     &aliases);
		array__for_each(alias, &aliases) {
			array__for_each(match, matches) {
				if (match->symbol->addr == alias->symbol->addr)
					array__add(&search->excluded,
						   symbol_name__source(match->symbol->name, true));
			}
		}
	}
}

static bool is_excluded(const struct function_search *search, const struct symbol *symbol)
{
	__autofree char *name =
		search->excluded.nr ? symbol_name__source(symbol->name, true) : NULL;

	return name && name_patterns__match(&search->excluded, name);
}

static struct error *find_entries(struct function_search *search)
{
	const struct point_spec *point = search->point;
	struct symbol_query query = { point->function, point->version,
				      search->query->exact_symbol };
	__autoarray struct symbol_matches matches = { 0 };
	bool has_original = false;

	if (point->function)
		symbol_matches__find(search->binary->symtab, &query, &matches);
	list_excluded(search, &matches);
	array__for_each(match, &matches)
		has_original |= match->clone == CLONE_NONE;
	array__for_each(match, &matches) {
		const struct symbol *symbol = match->symbol;

		/* An offset into a function means nothing in its clones. */
		if (!binary__is_code(search->binary, symbol->addr) ||
		    (coroutine__is_resumption_symbol(symbol->name) &&
		     !coroutine__is_resumption_symbol(point->function)) ||
		    (point->offset && has_original && match->clone != CLONE_NONE))
			continue;
		if (symbol->kind != SYMBOL_IFUNC)
			array__add(&search->entries, { symbol->addr, symbol, match->clone, false });
		else if (!is_excluded(search, symbol))
			TRY(add_ifunc(search, symbol));
	}
	keep_one_name_each(search);
	return NULL;
}

static const struct matched_symbol *entry_at(const struct function_search *search, u64 addr)
{
	struct matched_symbol key = { .addr = addr };

	return array__search(&search->entries, &key, compare_entries);
}

/* A symbol table knows the file of a static function by its last component, and of no other. */
static bool is_in_file(const struct symbol *symbol, const char *file)
{
	return !file ||
	       (symbol->source && fnmatch(basename(file), basename(symbol->source), 0) == 0);
}

static bool has_whole_function(const struct function_search *search,
			       const struct matched_symbol *part)
{
	size_t len, other_len;

	symbol_name__clone_kind(part->symbol->name, &len);
	array__for_each(other, &search->entries) {
		symbol_name__clone_kind(other->symbol->name, &other_len);
		if (other->clone < CLONE_PART && other_len == len &&
		    strncmp(other->symbol->name, part->symbol->name, len) == 0 &&
		    (other->symbol->is_global ||
		     streq(other->symbol->source ?: "", part->symbol->source ?: "")))
			return true;
	}
	return false;
}

/* Without DWARF, nothing shows which callers have the start of a split function inlined. */
static bool takes_part(const struct function_search *search, const struct matched_symbol *part)
{
	bool has_whole = has_whole_function(search, part);

	array__add(&search->sites->unseen, symbol_name__source(part->symbol->name, false));
	pr_warning_about(
		"the compiler split off a part, so some calls are missed without DWARF",
		part->symbol->name,
		"calls that %s are missed: the compiler split off '%s', and only DWARF shows where the rest went",
		has_whole ? "were partly inlined" : "return early", part->symbol->name);
	return !has_whole;
}

static struct error *add_entry(struct function_search *search, const struct matched_symbol *entry)
{
	const struct point_spec *point = search->point;
	const struct symbol *symbol = entry->symbol;
	const struct symbol *there =
		symtab__function_at(search->binary->symtab, entry->addr + point->offset);
	struct binary_site *site;

	if (!is_in_file(entry->symbol, point->file) || entry->clone == CLONE_COLD ||
	    is_excluded(search, symbol) ||
	    (entry->clone == CLONE_PART && !takes_part(search, entry)))
		return NULL;
	if (point->offset && symbol->size && point->offset >= symbol->size)
		return error__new(ERANGE,
				  "the offset %" PRIu64
				  " is past the end of '%s', which has %" PRIu64 " bytes",
				  point->offset, symbol->name, symbol->size);
	if (point->offset && !symbol->size && (!there || there->addr != entry->addr))
		return error__new(ERANGE, "the offset %" PRIu64 " is past the end of '%s'",
				  point->offset, symbol->name);

	site = binary_sites__add(search->sites, search->binary, entry->addr + point->offset);
	free(site->function);
	site->function = symbol_name__source(symbol->name, false);
	site->function_addr = entry->addr;
	if (!point->offset && entry->clone == CLONE_NONE &&
	    (entry->is_target || symbol_name__clone_kind(symbol->name, NULL) != CLONE_COLD))
		site->at_entry = site->has_entry_regs = true;
	return NULL;
}

static void add_source_site(struct function_search *search, const struct source_site *site)
{
	bool is_entry = point_spec__is_function(search->point) && !site->is_inlined;
	u64 called = debuginfo__called_addr(search->binary->debuginfo, site->function_addr);
	/* The kernel takes a kretprobe, or a kprobe for a link, only at the symbol itself. */
	u64 addr = is_entry && site->addr == site->function_addr ? called : site->addr;
	struct binary_site *found = binary_sites__add(search->sites, search->binary, addr);

	binary_site__release(found);
	found->function = xstrdup(site->function);
	found->label = xstrdup(site->label);
	found->function_addr = called;
	found->source = site;
	found->at_entry = site->at_entry;
	found->is_inlined = site->is_inlined;
	found->is_doubtful = site->is_doubtful;
	if (site->is_inlined)
		found->has_entry_regs = false;
	else if (is_entry && site->language == LANGUAGE_GO)
		found->has_entry_regs = true;
}

static void report_sites(const struct function_search *search, const struct source_sites *sites)
{
	const struct point_spec *point = search->point;

	if (sites->nr_functions > 1 && point->function && !search->is_glob && !search->resolvers.nr)
		pr_notice("'%s' names %zu functions, and all are probed", point->function,
			  sites->nr_functions);
	if (sites->skipped.nr && point->is_return && sites->list.nr && !search->query->no_inlines) {
		pr_warning("'%s' misses the returns of %zu inlined %s", point->text,
			   sites->skipped.nr, sites->skipped.nr == 1 ? "instance" : "instances");
		array__for_each(name, &sites->skipped)
			strlist__add(&search->sites->unseen, *name);
	}
}

static struct error *find_by_dwarf(struct function_search *search, struct debuginfo *info)
{
	const struct point_spec *point = search->point;
	struct source_sites *sites = array__push(&search->sites->sources);
	__autoarray struct addr_list addrs = { 0 };
	__autoarray ARRAY(const struct symbol *) symbols = { 0 };
	/* Under the name of one IFUNC, what is left to tell is which implementation ran. */
	bool names_targets = !search->is_glob && !search->query->excluded;
	/* DWARF knows no versions, and gives an IFUNC's name to other functions. */
	bool by_addr = point->version || (search->resolvers.nr && !search->is_glob);
	struct site_query query = {
		.function = by_addr ? NULL : point->function,
		.file = point->file,
		.pattern = point->pattern,
		.has_offset = point->has_offset,
		.has_line = point->has_line,
		.offset = point->offset,
		.line = point->line,
		.is_return = point->is_return,
		.no_inlines = search->query->no_inlines,
		.excluded = &search->excluded,
	};

	array__for_each(entry, &search->entries) {
		array__add(&addrs, entry->addr);
		array__add(&symbols, entry->is_target && names_targets ? NULL : entry->symbol);
	}
	if (by_addr && !addrs.nr)
		return NULL;
	query.entries = addrs.v;
	query.nr_entries = addrs.nr;
	query.entry_symbols = symbols.v;
	TRY(dwarf_finder__find_sites(info, &query, sites));
	array__for_each(site, &sites->list) {
		const struct matched_symbol *entry =
			entry_at(search, site->function_addr ?: site->addr);

		if (site->function && !addr_list__has(&search->resolvers, site->function_addr))
			add_source_site(search, site);
		else if (!site->function && entry && !point->has_line && !point->pattern)
			TRY(add_entry(search, entry));
	}
	report_sites(search, sites);
	if (search->sites->list.nr || !sites->skipped.nr)
		return NULL;
	return error__hint(
		error__new(ENOTSUP, "'%s' exists only inlined, in %zu %s", point->function,
			   sites->skipped.nr, sites->skipped.nr == 1 ? "place" : "places"),
		point->is_return ?
			"an inlined function has no return to probe; try one of its last lines" :
		point->has_offset ? "leave out the offset" :
				    "allow inlined instances");
}

static struct error *find_by_symbols(struct function_search *search)
{
	const struct point_spec *point = search->point;
	size_t nr_functions = 0;

	if (point->has_line || point->pattern)
		return binary__hint_dwarf(
			search->binary,
			error__new(ENODATA, "'%s' is a source line, which only DWARF can find",
				   point->text));
	array__for_each(entry, &search->entries) {
		TRY(add_entry(search, entry));
		nr_functions += entry->clone == CLONE_NONE && !entry->is_target &&
				is_in_file(entry->symbol, point->file);
	}
	if (nr_functions > 1 && !search->is_glob)
		pr_notice("'%s' names %zu functions, and all are probed", point->function,
			  nr_functions);
	return NULL;
}

static struct error *find_address(struct binary *binary, const struct point_spec *point,
				  struct binary_sites *sites)
{
	u64 addr = point->address, start = 0;
	struct binary_site *site;

	if (binary->kind == BINARY_MODULE)
		return error__new(
			EINVAL,
			"a place in a module is written FUNCTION+OFFSET, not as an address");
	if (binary->kind == BINARY_KERNEL &&
	    !binary__runtime_addr(binary, binary->text_start, &start))
		return error__new(EPERM, "the kernel hides its addresses from this user");
	if (binary->kind == BINARY_KERNEL)
		addr += binary->text_start - start;
	else if (!elf_file__off_to_addr(binary->dso->file, point->address, &addr))
		addr = 0;
	if (!addr || !binary__is_code(binary, addr)) {
		struct error *err = error__new(EINVAL, "0x%" PRIx64 " is not in the code of %s",
					       point->address, binary->title);

		return binary->kind == BINARY_USER ?
			       error__hint(err,
					   "in a program or library, an address is a file offset") :
			       err;
	}
	site = binary_sites__add(sites, binary, addr);
	if (!site->function_addr) {
		pr_warning("no symbol holds 0x%" PRIx64
			   ", so nothing confirms that %s starts there",
			   point->address, point->is_return ? "a function" : "an instruction");
		site->has_entry_regs = true;
	} else if (point->is_return && !site->at_entry) {
		return error__new(EINVAL, "a return probe needs a function's entry, and that is %s",
				  site->label);
	}
	return NULL;
}

static void skip_go_stack_checks(const struct binary *binary, struct binary_sites *sites)
{
	array__for_each(site, &sites->list) {
		size_t size = 0;
		const u8 *code = binary__code(binary, site->addr, &size);

		if (code && !site->source && site->addr == site->function_addr)
			site->addr += arch__go_stack_check_size(code, size);
	}
}

static bool is_private(const struct instances *instances)
{
	array__for_each(instance, instances) {
		if (!die__flag(&instance->die, DW_AT_external))
			return true;
	}
	return false;
}

bool site_search__has(struct binary *binary, const struct binary_query *query, bool with_wrappers)
{
	const struct point_spec *point = query->point;
	struct symbol_query wanted = { point->function, point->version, query->exact_symbol };
	__autoarray struct symbol_matches symbols = { 0 };
	__cleanup(matches__release) struct matches matches = { 0 };
	__autoarray struct addr_list addrs = { 0 };
	struct debuginfo *info;
	bool in_file = false;

	if (point->function)
		symbol_matches__find(binary->symtab, &wanted, &symbols);
	array__for_each(match, &symbols) {
		if (!binary__is_code(binary, match->symbol->addr))
			continue;
		array__add(&addrs, match->symbol->addr);
		in_file |= is_in_file(match->symbol, point->file);
	}
	info = in_file || query->exact_symbol || point->version ? NULL : binary__debuginfo(binary);
	if (!info)
		return in_file;
	if (!point->function)
		return line_query__has_file(info, point->file);
	matches__find(&matches, info,
		      (struct function_query){ point->function, addrs.v, addrs.nr, point->file });
	return with_wrappers ? matches.instances.nr > 0 : is_private(&matches.instances);
}

static void doubt_shared_ifuncs(const struct function_search *search)
{
	__autoarray struct addr_list shared = { 0 };

	ifunc__find_shared(search->binary, &search->resolvers, &shared);
	array__for_each(site, &search->sites->list)
		site->is_doubtful |= addr_list__has(&shared, site->function_addr);
}

static struct error *find_function(struct binary *binary, const struct binary_query *query,
				   struct binary_sites *sites)
{
	const struct point_spec *point = query->point;
	__cleanup(function_search__release) struct function_search search = {
		.binary = binary, .query = query, .point = point, .sites = sites
	};
	bool needs_names = !query->exact_symbol && (!point->has_offset || point->file);
	struct debuginfo *info = needs_names ? binary__debuginfo(binary) : NULL;

	search.is_glob = point->function && source_name__is_glob(point->function);
	TRY(find_entries(&search));
	TRY(info ? find_by_dwarf(&search, info) : find_by_symbols(&search));
	if (!sites->list.nr && (!search.excluded.nr || !site_search__has(binary, query, true)))
		return missing__explain(binary, point);
	doubt_shared_ifuncs(&search);
	if (binary->kind == BINARY_USER && point_spec__is_function(point)) {
		wrappers__drop(sites, binary);
		unused_code__doubt(sites, binary);
	}
	if (binary->is_go && !point->has_offset && !point->is_return)
		skip_go_stack_checks(binary, sites);
	return NULL;
}

static int compare_places(const void *left, const void *right)
{
	const struct binary_site *a = left, *b = right;

	return compare(a->addr, b->addr)                     ?:
		       compare(a->is_inlined, b->is_inlined) ?:
							       strcmp(a->function, b->function);
}

/* Symbols at one address are names of one function. The sites that DWARF gives are all distinct. */
static bool is_repeat(const struct binary_site *last, const struct binary_site *site)
{
	return last->addr == site->addr && !site->is_inlined && !(last->source && site->source);
}

static void drop_repeats(struct binary_sites *sites)
{
	size_t kept = 0;

	array__sort(&sites->list, compare_places);
	array__for_each(site, &sites->list) {
		if (kept && is_repeat(&sites->list.v[kept - 1], site))
			binary_site__release(site);
		else
			sites->list.v[kept++] = *site;
	}
	sites->list.nr = kept;
}

static struct error *find_in(struct binary *binary, const struct binary_query *query,
			     struct binary_sites *sites)
{
	const struct point_spec *point = query->point;

	if (point->marker)
		TRY(usdt__find_sites(binary, query, sites));
	else if (point->has_address)
		TRY(find_address(binary, point, sites));
	else
		TRY(find_function(binary, query, sites));
	drop_repeats(sites);
	array__for_each(site, &sites->list)
		site->is_by_number = point->has_offset || point->has_address;
	return NULL;
}

/* Several calls can start at one address, but only one of them is not inlined. */
static bool has_same_call(const struct binary_sites *sites, size_t nr,
			  const struct binary_site *site)
{
	const struct {
		const struct binary_site *v;
		size_t nr;
	} sorted = { sites->list.v, nr };

	for (size_t i = array__partition(&sorted, other, other->addr < site->addr);
	     i < nr && sorted.v[i].addr == site->addr; i++) {
		const struct binary_site *other = &sorted.v[i];

		if (other->is_inlined == site->is_inlined &&
		    (!site->is_inlined || other->source->scope->instance.die.addr ==
						  site->source->scope->instance.die.addr))
			return true;
	}
	return false;
}

static struct error *add_item(struct binary *binary, const struct binary_query *query,
			      struct binary_sites *sites)
{
	size_t nr_before = sites->list.nr;
	struct error *err;
	BINARY_SITES(found);

	found.notes = sites->notes;
	err = find_in(binary, query, &found);
	sites->notes = found.notes;
	found.notes = (struct sdt_notes){ 0 };
	TRY(err);
	array__for_each(site, &found.list) {
		if (!has_same_call(sites, nr_before, site))
			binary_sites__add_copy(sites, site);
	}
	if (nr_before)
		array__sort(&sites->list, compare_places);
	array__for_each(described, &found.sources)
		array__add(&sites->sources, *described);
	found.sources.nr = 0;
	array__for_each(name, &found.unseen)
		strlist__add(&sites->unseen, *name);
	return NULL;
}

struct error *site_search__run(struct binary *binary, const struct binary_query *query,
			       const struct point_items *items, struct binary_sites *sites)
{
	const struct point_spec *point = query->point;
	struct binary_query one = *query;

	sites->is_retprobe = point->is_return;
	one.excluded = point->items.nr ? &point->excluded : NULL;
	array__for_each(item, items) {
		one.point = *item;
		TRY(add_item(binary, &one, sites));
	}
	if (!sites->list.nr)
		return error__new(EINVAL, "all that '%s' matches in %s is excluded", point->text,
				  binary->title);
	if (query->needs_variables)
		binary_sites__attach_sources(sites, binary);
	return NULL;
}
