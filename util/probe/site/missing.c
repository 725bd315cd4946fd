// SPDX-License-Identifier: GPL-2.0-only
/* Why a function was not found, and what was perhaps meant. */
#include "probe/site/missing.h"

#include "dwarf/match.h"
#include "dwarf/source-path.h"
#include "kernel/tracefs.h"
#include "probe/binary/exec-path.h"
#include "probe/binary/find-symbol.h"
#include "symbol/dynamic.h"

#define MAX_NEEDED 64
#define MAX_LISTED 8

static bool library_defines(const struct elf_file *file, const char *function)
{
	struct symbol_query query = { .name = function };
	__autoarray struct symbol_matches matches = { 0 };
	__cleanup(symtab__release) struct symtab symtab = { 0 };
	bool defines = false;

	symtab__add_elf(&symtab, file);
	symtab__sort(&symtab);
	symbol_matches__find(&symtab, &query, &matches);
	array__for_each(match, &matches)
		defines |= match->symbol->is_global;
	return defines;
}

static struct error *hint_dependency(const struct binary *binary, const char *function,
				     struct error *err, bool *hinted)
{
	STRLIST(needed);

	dynamic__list_needed(binary->dso->file, &needed);
	for (size_t i = 0; i < min(needed.nr, (size_t)MAX_NEEDED); i++) {
		__cleanup(elf_file__deletep) struct elf_file *file = NULL;

		error__delete(exec_path__open(needed.v[i], binary->pid, &file));
		*hinted = file && library_defines(file, function);
		if (*hinted)
			return error__hint(
				err, "it is in '%s', which that file loads: write 'exec=%s;%s'",
				file->path, needed.v[i], function);
	}
	*hinted = dynamic__imports(binary->dso->file, function);
	return *hinted ? error__hint(err,
				     "that file only calls it; probe the library that defines it") :
			 err;
}

/* The function is there, but not in that version, file or form. */
static struct error *hint_variants(const struct binary *binary, const struct point_spec *point,
				   struct error *err, bool *hinted)
{
	__autofree char *bare = xstrndup(point->function, strcspn(point->function, "("));
	struct symbol_query query = { .name = bare };
	__autoarray struct symbol_matches matches = { 0 };
	STRLIST(variants);

	array__for_each(symbol, &binary->symtab->symbols) {
		__autofree char *name = NULL;

		if (!streq(symbol->name, point->function))
			continue;
		*hinted = symbol->kind == SYMBOL_OBJECT || !binary__is_code(binary, symbol->addr);
		if (*hinted)
			return error__hint(err, "'%s' is data, not code", symbol->name);
		name = point->version && symbol->version ?
			       xasprintf("%s@%s", symbol->name, symbol->version) :
		       point->file && symbol->source ?
			       xasprintf("%s@%s", symbol->name, symbol->source) :
			       xstrdup(symbol->name);
		if (!strlist__has(&variants, name))
			strlist__add(&variants, name);
	}
	if (*bare && !streq(bare, point->function) && !binary->is_go)
		symbol_matches__find(binary->symtab, &query, &matches);
	array__for_each(match, &matches)
		array__add(&variants, symbol_name__source(match->symbol->name, true));
	for (size_t i = 0; i < min(variants.nr, (size_t)MAX_LISTED); i++)
		err = error__hint(err, "there is '%s'", variants.v[i]);
	*hinted = variants.nr;
	return err;
}

bool missing__hint_tracepoint(const char *name, struct error **err)
{
	STRLIST(events);

	error__delete(tracefs__list_names(&events));
	array__for_each(event, &events) {
		const char *colon = strchr(*event, ':');

		if (colon && streq(colon + 1, name)) {
			*err = error__hint(*err, "the tracepoint is written '%s'", *event);
			return true;
		}
	}
	return false;
}

struct error *missing__explain(struct binary *binary, const struct point_spec *point)
{
	struct debuginfo *info = binary__debuginfo(binary);
	NEAR_NAMES(near, point->function);
	bool hinted = false;
	struct error *err;

	if (!point->function)
		return binary__hint_dwarf(binary, error__new(ESRCH, "%s has no code from '%s'",
							     binary->title, point->file));
	err = error__new(ESRCH, "%s has no function '%s%s%s'%s%s", binary->title, point->function,
			 point->version ? "@" : "", point->version ?: "", point->file ? " in " : "",
			 point->file ?: "");
	err = hint_variants(binary, point, err, &hinted);
	if (hinted)
		return point->file && !info ? binary__hint_dwarf(binary, err) : err;
	if (binary->kind == BINARY_USER)
		err = hint_dependency(binary, point->function, err, &hinted);
	else
		hinted = missing__hint_tracepoint(point->function, &err);
	if (hinted)
		return err;
	if (source_path__has_source_suffix(point->function))
		return error__hint(err, "a place in a source file is written FILE:LINE");

	symbol_finder__offer_functions(binary->symtab, &near);
	if (info)
		match__offer_functions(info, &near);
	err = near_names__hint(&near, err);
	return near.nr && !info ? err : binary__hint_dwarf(binary, err);
}
