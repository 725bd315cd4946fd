// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/find-symbol.h"

#include <ctype.h>
#include <fnmatch.h>

#include "dwarf/names.h"
#include "symbol/demangle.h"

struct symbol_matcher {
	const struct symbol_query *query;
	size_t name_len;
	bool is_glob;
	char *word; /* every mangled name that matches holds this */
};

/* The last plain word of the name itself, which mangling leaves as it is. */
static char *mangled_word(const char *name)
{
	const char *end = name + strcspn(name, "(<[*?"), *start;

	if (strstr(name, "operator") || (*end && !strchr("(<", *end)))
		return xstrdup("");
	for (start = end; start > name && (isalnum((u8)start[-1]) || start[-1] == '_');)
		start--;
	/* The standard library's commonest names are abbreviated. */
	return text__after(name, "std::") ? xstrdup("") : xstrndup(start, end - start);
}

static enum name_match match_mangled(const struct symbol_matcher *matcher, const char *name)
{
	__autofree char *full = NULL;

	/* _ZT starts the thunks, which go on to the function itself. */
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || text__after(name, "_ZT") ||
	    !strstr(name, matcher->word))
		return NAME_DIFFERS;
	full = symbol_name__source(name, true);
	return source_name__match(matcher->query->name, full);
}

static bool matches_glob(const char *glob, const char *name)
{
	__autofree char *base = NULL;

	/* The kernel's symbols for the padding before each function. */
	if (text__after(name, "__pfx_") || text__after(name, "__cfi_") || text__after(name, "_ZT"))
		return false;
	if (fnmatch(glob, name, 0) == 0)
		return true;
	base = strchr(name, '.') ? symbol_name__base(name) : NULL;
	return base && fnmatch(glob, base, 0) == 0;
}

static enum name_match match_symbol(const struct symbol_matcher *matcher,
				    const struct symbol *symbol, enum clone_kind *clone)
{
	const struct symbol_query *query = matcher->query;
	bool has_prefix = *symbol->name == *query->name &&
			  strncmp(symbol->name, query->name, matcher->name_len) == 0;
	enum name_match rank;
	size_t base_len;

	*clone = CLONE_NONE;
	if (symbol->kind == SYMBOL_OBJECT ||
	    (query->version && !streq(symbol->version ?: "", query->version)))
		return NAME_DIFFERS;
	if (has_prefix && !symbol->name[matcher->name_len])
		return NAME_MATCHES_WHOLE;
	if (query->exact || symbol->kind == SYMBOL_LABEL)
		return NAME_DIFFERS;
	if (has_prefix && symbol->name[matcher->name_len] == '.') {
		*clone = symbol_name__clone_kind(symbol->name, &base_len);
		if (base_len == matcher->name_len)
			return NAME_MATCHES_WHOLE;
	}
	rank = matcher->is_glob && matches_glob(query->name, symbol->name) ?
		       NAME_MATCHES_WHOLE :
		       match_mangled(matcher, symbol->name);
	if (rank == NAME_DIFFERS)
		return rank;
	*clone = symbol_name__clone_kind(symbol->name, NULL);
	return matcher->is_glob ? NAME_MATCHES_WHOLE : rank;
}

void symbol_matches__find(const struct symtab *symtab, const struct symbol_query *query,
			  struct symbol_matches *matches)
{
	__autofree char *word = mangled_word(query->name);
	struct symbol_matcher matcher = { query, strlen(query->name),
					  source_name__is_glob(query->name), word };
	enum name_match best = NAME_MATCHES_TAIL_UNQUALIFIED;
	bool has_default = false;
	enum clone_kind clone;
	size_t kept = 0;

	array__for_each(symbol, &symtab->symbols) {
		enum name_match rank = match_symbol(&matcher, symbol, &clone);

		if (rank < best)
			continue;
		if (rank > best)
			matches->nr = 0;
		best = rank;
		array__add(matches, { symbol, clone });
		has_default |= symbol->is_global && !symbol->is_old_version && !matcher.is_glob;
	}
	array__for_each(match, matches) {
		if (has_default && match->symbol->is_old_version)
			continue;
		/* Of aliases, the best-known name comes last. An IFUNC outranks its resolver. */
		if (kept && matches->v[kept - 1].symbol->addr == match->symbol->addr) {
			if (matches->v[kept - 1].symbol->kind == SYMBOL_IFUNC &&
			    match->symbol->kind != SYMBOL_IFUNC)
				continue;
			kept--;
		}
		matches->v[kept++] = *match;
	}
	matches->nr = kept;
}

void symbol_finder__offer_functions(const struct symtab *symtab, struct near_names *near)
{
	array__for_each(symbol, &symtab->symbols) {
		__autofree char *name = NULL;
		const char *last;

		if (symbol->kind > SYMBOL_IFUNC)
			continue;
		if (!strchr(symbol->name, '.') && !text__after(symbol->name, "_Z") &&
		    !text__after(symbol->name, "_R")) {
			near_names__offer(near, symbol->name);
			continue;
		}
		name = symbol_name__source(symbol->name, false);
		for (last = name; last; last = text__after(strstr(last, "::") ?: "", "::"))
			near_names__offer(near, last);
		/* A name of Go must be whole, and people leave out its path or its receiver. */
		for (last = symbol->name; (last = strpbrk(last, "./"));) {
			if (streq(++last, near->typed))
				near_names__offer_by(near, name, last);
		}
	}
}
