// SPDX-License-Identifier: GPL-2.0-only
#include "probe/code/source-site.h"

#include "dwarf/names.h"
#include "dwarf/producer.h"
#include "symbol/demangle.h"

void source_sites__release(struct source_sites *sites)
{
	array__for_each(site, &sites->list) {
		free(site->function);
		free(site->label);
		free(site->scope);
	}
	array__release(&sites->list);
	strlist__release(&sites->skipped);
}

bool source_site__may_be_inlined_elsewhere(const struct source_site *site)
{
	Dwarf_Die *function = site->scope ? &site->scope->instance.function : NULL;

	/*
	 * gcc gives a function an abstract DIE once it has inlined a call of it. LLVM does so only
	 * if an inlined instance is left.
	 */
	return function && (dwarf_hasattr(function, DW_AT_abstract_origin) ||
			    producer__is_optimizing_llvm(function));
}

static bool unit_has_types(Dwarf_Die *root)
{
	DIE_WALK(walk, root);

	die_walk__for_each(die, &walk)
		if (dwarf_hasattr_integrate(die, DW_AT_type) || die__flag(die, DW_AT_prototyped))
			return true;
	return false;
}

bool source_site__has_types(const struct source_site *site)
{
	Dwarf_Die root;

	return site->scope && dwarf_diecu(&site->scope->instance.function, &root, NULL, NULL) &&
	       unit_has_types(&root);
}

bool source_site__is_merged(struct debuginfo *info, const struct source_site *site,
			    const char *symbol, bool is_global)
{
	const struct dwarf_index *index = debuginfo__index(info);
	__autofree char *demangled = demangle(symbol, false);
	__autofree char *key =
		demangled ? source_name__last(demangled) : xstrndup(symbol, strcspn(symbol, "."));
	const struct index_name *name = dwarf_index__find(index, key);
	struct instance *own = &site->scope->instance;
	const char *own_name = die__name(&own->function);
	Dwarf_Die die;

	if (!name || (index_entry__key_len(own_name) == strlen(key) && text__after(own_name, key)))
		return false;
	index_name__for_each_entry(entry, index, name) {
		if (!entry->function || !debuginfo__die(info, entry->unit, entry->die, &die) ||
		    die__language(&die) == LANGUAGE_OTHER)
			continue;
		if (entry->function == entry->die &&
		    debuginfo__entry_addr(info, &die) == site->function_addr)
			return true;
		if (entry->function == INDEX_NO_CODE &&
		    (die.cu == die__origin(&own->function).cu || dwarf_hasattr(&die, DW_AT_low_pc)))
			return true;
		/* All that is left of it in the DWARF is where it was inlined. */
		if (entry->function != entry->die && entry->unit == own->unit && !is_global)
			return true;
	}
	return false;
}
