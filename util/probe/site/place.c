// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/place.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/search.h"
#include "probe/source/find-dwarf.h"
#include "symbol/symbol-name.h"

void place__doubt(struct place *place, const char *why)
{
	place->is_doubtful = true;
	pr_warning_about("the count may not be the source's", place->function,
			 "the count may not be the source's at %s: %s", place->label, why);
}

void place__release(struct place *place)
{
	free(place->function);
	free(place->label);
}

void places__release(struct places *places)
{
	array__for_each(place, &places->list)
		place__release(place);
	array__release(&places->list);
	array__for_each(sites, &places->sources)
		source_sites__release(sites);
	array__release(&places->sources);
	array__release(&places->notes);
	strlist__release(&places->unseen);
}

void places__doubt_unseen(struct places *places)
{
	array__sort(&places->unseen, compare_strings);
	array__for_each(place, &places->list)
		place->is_doubtful |=
			place->function && strlist__find_sorted(&places->unseen, place->function);
}

struct place *places__add(struct places *places, const struct binary *binary, u64 addr)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);
	struct place *place = array__push(&places->list);
	enum clone_kind clone;

	place->addr = addr;
	if (!symbol || (!symbol->size && symbol->addr != addr && binary->kind == BINARY_USER)) {
		place->function = xasprintf("0x%" PRIx64, addr);
		place->label = xstrdup(place->function);
		return place;
	}
	clone = symbol_name__clone_kind(symbol->name, NULL);
	place->function_addr = symbol->addr;
	place->function = symbol_name__source(symbol->name, false);
	place->label = xasprintf("%s+%" PRIu64, symbol->name, addr - symbol->addr);
	place->at_entry = addr == symbol->addr && clone != CLONE_COLD;
	place->has_entry_regs = place->at_entry && clone == CLONE_NONE;
	return place;
}

void places__attach_sources(struct places *places, struct binary *binary)
{
	struct debuginfo *info = binary__debuginfo(binary);

	array__for_each(place, &places->list) {
		struct source_sites *sites;
		struct error *err;

		if (!info || place->source)
			continue;
		sites = array__push(&places->sources);
		err = debuginfo__site_at(info, place->addr, sites);
		if (!err && sites->list.nr)
			place->source = sites->list.v;
		if (err && err->code != ENOENT)
			error__warn(err);
		else
			error__delete(err);
	}
}
