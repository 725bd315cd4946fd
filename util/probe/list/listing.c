// SPDX-License-Identifier: GPL-2.0-only
#include "probe/list/listing.h"

#include <fnmatch.h>

#include "dwarf/names.h"
#include "symbol/sdt.h"
#include "symbol/symbol-name.h"

static bool matches_name(const struct listing *listing, const char *glob, const struct listed *item)
{
	bool has_tail = item->kind == LISTED_TRACEPOINT || item->kind == LISTED_MARKER;
	const char *colon = listing->matches_tail && has_tail ? strchr(item->name, ':') : NULL;

	return fnmatch(glob, item->name, 0) == 0 || streq(glob, item->name) ||
	       (colon && fnmatch(glob + (*glob == '%' && *item->name == '%'), colon + 1, 0) == 0);
}

static void offer(struct listing *listing, struct listed item, bool is_mangled)
{
	bool is_negated = *listing->glob == '!';
	const char *glob = listing->glob + is_negated;
	bool matches = matches_name(listing, glob, &item) ||
		       (is_mangled && source_name__match(glob, item.name) != NAME_DIFFERS);

	if (matches != is_negated && listing__shows(listing, item.kind))
		array__add(&listing->items, item);
	else
		free(item.name);
}

void listing__offer(struct listing *listing, struct listed item)
{
	offer(listing, item, false);
}

void listing__offer_symbol(struct listing *listing, const char *symbol, struct listed item)
{
	if (text__after(symbol, "__pfx_") || text__after(symbol, "__cfi_") ||
	    text__after(symbol, "_ZT") || symbol_name__clone_kind(symbol, NULL) == CLONE_COLD)
		return;
	item.name = symbol_name__source(symbol, true);
	offer(listing, item, text__after(symbol, "_Z") || text__after(symbol, "_R"));
}

struct error *listing__add_binary(struct listing *listing, struct binary *binary, const char *file)
{
	__autoarray struct sdt_notes notes = { 0 };

	array__for_each(symbol, &binary->symtab->symbols) {
		enum listed_kind kind =
			symbol->kind == SYMBOL_IFUNC ? LISTED_IFUNC : LISTED_FUNCTION;

		if (symbol->kind <= SYMBOL_IFUNC && listing__shows(listing, kind) &&
		    (!binary->text_end ||
		     (symbol->addr >= binary->text_start && symbol->addr < binary->text_end)))
			listing__offer_symbol(
				listing, symbol->name,
				(struct listed){ NULL, kind, file, binary, symbol->addr });
	}
	if (binary->kind == BINARY_USER)
		TRY(sdt_notes__read(binary->dso->file, &notes));
	array__for_each(note, &notes)
		listing__offer(listing,
			       (struct listed){ xasprintf("%%%s:%s", note->provider, note->name),
						LISTED_MARKER, file, binary, note->addr });
	return NULL;
}

static int compare_names(const struct listed *a, const struct listed *b)
{
	return compare(a->kind == LISTED_IFUNC ? LISTED_FUNCTION : a->kind, b->kind == LISTED_IFUNC ? LISTED_FUNCTION : b->kind) ?:
		       strcmp(a->file ?: "", b->file ?: "") ?:
		       strcmp(a->name, b->name);
}

static int compare_listed(const void *left, const void *right)
{
	const struct listed *a = left, *b = right;

	return compare_names(a, b) ?: compare(b->kind, a->kind) ?: compare(a->addr, b->addr);
}

void listing__sort(struct listing *listing)
{
	size_t kept = 0;

	array__sort(&listing->items, compare_listed);
	array__for_each(item, &listing->items) {
		if (kept && !compare_names(&listing->items.v[kept - 1], item))
			free(item->name);
		else
			listing->items.v[kept++] = *item;
	}
	listing->items.nr = kept;
}

void listing__release(struct listing *listing)
{
	array__for_each(item, &listing->items)
		free(item->name);
	array__release(&listing->items);
}

const char *listed__kind_name(const struct listed *item)
{
	static const char *const names[] = {
		[LISTED_HARDWARE] = "hardware",     [LISTED_SOFTWARE] = "software",
		[LISTED_CACHE] = "cache",           [LISTED_PMU] = "pmu",
		[LISTED_TRACEPOINT] = "tracepoint", [LISTED_FUNCTION] = "function",
		[LISTED_IFUNC] = "ifunc",           [LISTED_MARKER] = "marker",
	};

	return names[item->kind];
}
