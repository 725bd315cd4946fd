// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/binary-site.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/search.h"
#include "probe/source/find-dwarf.h"
#include "symbol/symbol-name.h"

void binary_site__doubt(struct binary_site *site, const char *why)
{
	site->is_doubtful = true;
	pr_warning_about("the count may not be the source's", site->function,
			 "the count may not be the source's at %s: %s", site->label, why);
}

void binary_site__release(struct binary_site *site)
{
	free(site->function);
	free(site->label);
}

void binary_sites__release(struct binary_sites *found_sites)
{
	array__for_each(site, &found_sites->list)
		binary_site__release(site);
	array__release(&found_sites->list);
	array__for_each(sites, &found_sites->sources)
		source_sites__release(sites);
	array__release(&found_sites->sources);
	array__release(&found_sites->notes);
	strlist__release(&found_sites->unseen);
}

void binary_sites__doubt_unseen(struct binary_sites *sites)
{
	array__sort(&sites->unseen, compare_strings);
	array__for_each(site, &sites->list)
		site->is_doubtful |=
			site->function && strlist__find_sorted(&sites->unseen, site->function);
}

struct binary_site *binary_sites__add(struct binary_sites *sites, const struct binary *binary,
				      u64 addr)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);
	struct binary_site *site = array__push(&sites->list);
	enum clone_kind clone;

	site->addr = addr;
	if (!symbol || (!symbol->size && symbol->addr != addr && binary->kind == BINARY_USER)) {
		site->function = xasprintf("0x%" PRIx64, addr);
		site->label = xstrdup(site->function);
		return site;
	}
	clone = symbol_name__clone_kind(symbol->name, NULL);
	site->function_addr = symbol->addr;
	site->function = symbol_name__source(symbol->name, false);
	site->label = xasprintf("%s+%" PRIu64, symbol->name, addr - symbol->addr);
	site->at_entry = addr == symbol->addr && clone != CLONE_COLD;
	site->has_entry_regs = site->at_entry && clone == CLONE_NONE;
	return site;
}

void binary_sites__attach_sources(struct binary_sites *found_sites, struct binary *binary)
{
	struct debuginfo *info = binary__debuginfo(binary);

	array__for_each(site, &found_sites->list) {
		struct source_sites *sites;
		struct error *err;

		if (!info || site->source)
			continue;
		sites = array__push(&found_sites->sources);
		err = dwarf_finder__site_at(info, site->addr, sites);
		if (!err && sites->list.nr)
			site->source = sites->list.v;
		if (err && err->code != ENOENT)
			error__warn(err);
		else
			error__delete(err);
	}
}

struct binary_site *binary_sites__add_copy(struct binary_sites *to, const struct binary_site *site)
{
	struct binary_site *copy = array__push(&to->list);

	*copy = *site;
	copy->function = xstrdup(site->function);
	copy->label = xstrdup(site->label);
	return copy;
}
