// SPDX-License-Identifier: GPL-2.0-only
#include "probe/source/site-names.h"

#include <fnmatch.h>

#include "base/search.h"
#include "dwarf/names.h"
#include "probe/code/source-site.h"
#include "symbol/symbol-name.h"

struct alias {
	const char *defined_as;
	u64 line; /* tells static functions of one name apart */
	char *name;
};

static struct alias key_of(Dwarf_Die *function)
{
	return (struct alias){ die__name(function), die__number(function, DW_AT_decl_line, 0),
			       NULL };
}

static int compare_aliases(const void *left, const void *right)
{
	const struct alias *a = left, *b = right;

	return strcmp(a->defined_as, b->defined_as) ?: compare(a->line, b->line);
}

/* In C and in assembly. Elsewhere a symbol is a mangled form of the name, and no other name. */
static bool has_plain_symbols(Dwarf_Die *function)
{
	return die__language(function) == LANGUAGE_C ||
	       (die__language(function) == LANGUAGE_OTHER && !die__is_fortran(function) &&
		!die__linkage_name(function));
}

static const struct symbol *asked_symbol(const struct site_query *query, u64 addr)
{
	const u64 *entry = query->entry_symbols ? bsearch(&addr, query->entries, query->nr_entries,
							  sizeof(addr), compare_u64) :
						  NULL;

	return entry ? query->entry_symbols[entry - query->entries] : NULL;
}

static const char *choose_symbol(const struct site_names *names, struct instance *instance)
{
	u64 addr = debuginfo__entry_addr(names->info, &instance->die);
	const struct symbol *asked =
		asked_symbol(names->query, debuginfo__called_addr(names->info, addr));
	const char *own = die__name(&instance->die), *typed = names->query->function;
	const char *name = asked ? asked->name : debuginfo__symbol_of(names->info, addr);
	struct site_scope scope = { .instance = *instance };
	const struct source_site site = { .function_addr = addr, .scope = &scope };

	if (asked && asked->kind == SYMBOL_IFUNC)
		return name;
	if (streq(name, own) || (!asked && (*own != '_' || *name == '_')))
		return NULL;
	if (typed && fnmatch(typed, own, 0) == 0 && (!asked || !asked->is_global))
		return NULL;
	/* A function whose code was merged with this one's is no alias. */
	return source_site__is_merged(names->info, &site, name, !asked || asked->is_global) ? NULL :
											      name;
}

void site_names__learn(struct site_names *names, struct instance *instance)
{
	__autofree char *name = NULL;
	const char *symbol;
	struct alias alias;

	if (!instance->die.addr || instance__is_inlined(instance) ||
	    !has_plain_symbols(&instance->die))
		return;
	symbol = choose_symbol(names, instance);
	name = symbol ? symbol_name__base(symbol) : NULL;
	alias = key_of(&instance->die);
	if (!name || !text__is_identifier(name) || text__after(name, "_Z") ||
	    streq(name, alias.defined_as))
		return;
	alias.name = take_ptr(name);
	array__add(&names->aliases, alias);
	names->is_sorted = false;
}

/* With its signature. */
static char *full_name(struct site_names *names, Dwarf_Die *function)
{
	struct alias key = key_of(function);
	const struct alias *alias;

	if (!names->is_sorted)
		array__sort(&names->aliases, compare_aliases);
	names->is_sorted = true;
	alias = array__search(&names->aliases, &key, compare_aliases);
	return alias ? xstrdup(alias->name) : match__full_name(function);
}

char *site_names__get(struct site_names *names, Dwarf_Die *function)
{
	char *name = full_name(names, function);

	name[source_name__len(name)] = 0;
	return name;
}

bool site_names__is_excluded(struct site_names *names, Dwarf_Die *function)
{
	const struct strlist *excluded = names->query->excluded;
	__autofree char *name = excluded && excluded->nr ? full_name(names, function) : NULL;

	return name && name_patterns__match(excluded, name);
}

void site_names__release(struct site_names *names)
{
	array__for_each(alias, &names->aliases)
		free(alias->name);
	array__release(&names->aliases);
}

bool name_patterns__match(const struct strlist *patterns, const char *name)
{
	for (size_t i = 0; patterns && i < patterns->nr; i++) {
		const char *pattern = patterns->v[i];

		if (streq(pattern, name) || source_name__match(pattern, name) != NAME_DIFFERS)
			return true;
	}
	return false;
}
