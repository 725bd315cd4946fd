// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/binary-site.h"

#include <inttypes.h>

#include "base/search.h"
#include "probe/doubt/doubt.h"
#include "probe/source/find-dwarf.h"
#include "symbol/symbol-name.h"

void binary_site__doubt(struct binary_site *site, const char *why)
{
	site->is_doubtful = true;
	doubt__warn(site->function, site->label, why);
}

void binary_site__release(struct binary_site *site)
{
	free(site->function);
	free(site->label);
}

void binary_sites__release(struct binary_sites *sites)
{
	array__for_each(site, &sites->list)
		binary_site__release(site);
	array__release(&sites->list);
	array__for_each(described, &sites->sources)
		source_sites__release(described);
	array__release(&sites->sources);
	array__release(&sites->notes);
	strlist__release(&sites->unseen);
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

void binary_sites__attach_sources(struct binary_sites *sites, struct binary *binary)
{
	struct debuginfo *info = binary__debuginfo(binary);

	array__for_each(site, &sites->list) {
		struct source_sites *described;
		struct error *err;

		if (!info || site->source)
			continue;
		described = array__push(&sites->sources);
		err = dwarf_finder__site_at(info, site->addr, described);
		if (!err && described->list.nr)
			site->source = described->list.v;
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
