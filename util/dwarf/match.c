// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/match.h"

#include <fnmatch.h>

#include "dwarf/names.h"
#include "dwarf/source-path.h"
#include "dwarf/type.h"
#include "symbol/demangle.h"

struct name_matcher {
	struct debuginfo *info;
	const char *typed;
	const char *file;
	struct instances *instances;
	enum name_match best;

	const void *last_origin; /* instances of one function tend to come in a row */
	enum name_match last_match;
};

static void add_signature(Dwarf_Die *function, struct strbuf *out)
{
	__autoarray struct die_list parameters = { 0 };
	const char *separator = "";

	die__parameters(function, &parameters);
	strbuf__addch(out, '(');
	array__for_each(parameter, &parameters) {
		__autofree char *type = die__type_name(parameter);

		if (die__flag(parameter, DW_AT_artificial))
			continue;
		strbuf__addf(out, "%s%s", separator, type);
		separator = ", ";
	}
	strbuf__addch(out, ')');
}

char *match__full_name(Dwarf_Die *function)
{
	enum source_language language = die__language(function);
	const char *mangled = die__linkage_name(function);
	char *demangled;
	STRBUF(name);

	if (language != LANGUAGE_CXX && language != LANGUAGE_RUST)
		return xstrdup(die__name(function));
	demangled = mangled ? demangle(mangled, true) : NULL;
	if (demangled)
		return demangled;
	die__add_qualifiers(function, &name);
	strbuf__addstr(&name, die__name(function));
	if (language == LANGUAGE_CXX)
		add_signature(function, &name);
	return strbuf__detach(&name);
}

char *match__identity(struct debuginfo *info, Dwarf_Die *function)
{
	__autofree char *path = debuginfo__path(info, function, DW_AT_decl_file);

	return xasprintf("%s:%u:%s", path ?: "", (u32)die__number(function, DW_AT_decl_line, 0),
			 die__name(function));
}

/* FILE may name the file that defines the function, or the main file of its unit. */
static bool is_from_file(struct debuginfo *info, Dwarf_Die *function, const char *file)
{
	__autofree char *path = debuginfo__path(info, function, DW_AT_decl_file);
	Dwarf_Die origin = die__origin(function), root;
	__autofree char *unit_path = NULL;

	if (path && source_path__matches(path, file))
		return true;
	if (!dwarf_diecu(&origin, &root, NULL, NULL))
		return false;
	unit_path = *die__name(&root) == '/' ?
			    xstrdup(die__name(&root)) :
			    xasprintf("%s/%s", die__string(&root, DW_AT_comp_dir) ?: "",
				      die__name(&root));
	return source_path__matches(unit_path, file);
}

static enum name_match match_function(struct name_matcher *matcher, Dwarf_Die *function)
{
	enum source_language language = die__language(function);
	const char *name = die__name(function);
	__autofree char *full = NULL;

	if (matcher->file && !is_from_file(matcher->info, function, matcher->file))
		return NAME_DIFFERS;
	if (language == LANGUAGE_GO)
		return NAME_MATCHES_WHOLE;
	if (language != LANGUAGE_CXX && language != LANGUAGE_RUST)
		return streq(name, matcher->typed) || !fnmatch(matcher->typed, name, 0) ?
			       NAME_MATCHES_WHOLE :
			       NAME_DIFFERS;
	full = match__full_name(function);
	if (language == LANGUAGE_RUST && strchr(matcher->typed, '<') &&
	    !source_name__match(matcher->typed, full)) {
		/* Its older symbols leave the type arguments out. */
		STRBUF(declared);

		die__add_qualifiers(function, &declared);
		strbuf__addstr(&declared, name);
		return source_name__match(matcher->typed, declared.data);
	}
	return source_name__match(matcher->typed, full);
}

static void match_name(struct name_matcher *matcher, const struct index_name *name)
{
	struct instance instance;

	index_name__for_each_entry(entry, debuginfo__index(matcher->info), name) {
		const void *origin;

		/* Go's wrappers between calling conventions have the name of what they call. */
		if (!debuginfo__instance(matcher->info, entry, &instance) ||
		    dwarf_hasattr(&instance.die, DW_AT_trampoline))
			continue;
		origin = die__origin(&instance.die).addr;
		if (origin != matcher->last_origin)
			matcher->last_match = match_function(matcher, &instance.die);
		matcher->last_origin = origin;
		if (matcher->last_match > matcher->best)
			matcher->instances->nr = 0;
		matcher->best = max(matcher->best, matcher->last_match);
		if (matcher->last_match && matcher->last_match == matcher->best)
			array__add(matcher->instances, instance);
	}
}

/* Go's "main.Map[int]" and "main.(*List[int]).Push" are meant by the name without the brackets. */
static bool is_instantiation(const char *name, const char *typed)
{
	int depth = 0;

	for (; *name; name++) {
		depth += *name == '[';
		if (!depth && *name != *typed++)
			return false;
		depth -= *name == ']';
	}
	return !*typed;
}

static void match_text(struct name_matcher *matcher)
{
	const struct dwarf_index *index = debuginfo__index(matcher->info);
	const struct index_name *name = dwarf_index__find(index, matcher->typed);
	__autofree char *key = source_name__last(matcher->typed);
	bool is_glob = !name && source_name__is_glob(matcher->typed);

	if (!name && !is_glob)
		name = dwarf_index__find(index, key);
	if (name) {
		match_name(matcher, name);
		return;
	}
	for (name = index->names; name < index->names + index->nr_names; name++) {
		const char *text = dwarf_index__text(index, name);

		if (is_glob) {
			if (!fnmatch(key, text, 0))
				match_name(matcher, name);
		} else if (strchr(key, '.')) {
			if (is_instantiation(text, key))
				match_name(matcher, name);
		} else if (text__after(key, "operator") && text__after(text, "operator")) {
			match_name(matcher, name);
		}
	}
}

static void match_entry(struct matches *matches, struct debuginfo *info, u64 addr, const char *file)
{
	bool is_cold = debuginfo__is_piece(info, addr);
	struct instance instance;

	if (!debuginfo__function_at(info, addr, &instance) ||
	    debuginfo__called_addr(info, debuginfo__entry_addr(info, &instance.die)) != addr) {
		if (!is_cold && !file)
			array__add(&matches->plain_entries, addr);
	} else if (dwarf_hasattr(&instance.die, DW_AT_trampoline) && matches->instances.nr) {
		return;
	} else if (!file || is_from_file(info, &instance.die, file)) {
		array__add(&matches->instances, instance);
	}
}

/* The symbols alone may offer "f(int) const" for "f(int)", if that was inlined everywhere. */
static bool is_outranked(struct name_matcher *matcher, u64 addr)
{
	enum name_match match;
	struct instance instance;

	if (!matcher->best || !strchr(matcher->typed, '(') ||
	    !debuginfo__function_at(matcher->info, addr, &instance))
		return false;
	match = match_function(matcher, &instance.die);
	return match < matcher->best &&
	       (match == NAME_MATCHES_UNQUALIFIED || match == NAME_MATCHES_TAIL_UNQUALIFIED);
}

static int compare_instances(const void *a, const void *b)
{
	const struct instance *x = a, *y = b;

	return compare(x->unit, y->unit) ?: compare((uintptr_t)x->die.addr, (uintptr_t)y->die.addr);
}

void matches__find(struct matches *matches, struct debuginfo *info, struct function_query query)
{
	__autofree char *demangled = query.function ? demangle(query.function, true) : NULL;
	struct name_matcher matcher = { info, demangled ?: query.function, query.file,
					.instances = &matches->instances };
	struct instances *instances = &matches->instances;
	size_t kept = 0;

	if (matcher.typed)
		match_text(&matcher);
	for (size_t i = 0; i < query.nr_entries; i++)
		if (!is_outranked(&matcher, query.entries[i]))
			match_entry(matches, info, query.entries[i], query.file);
	array__sort(instances, compare_instances);
	array__for_each(instance, instances)
		if (!kept || instance->die.addr != instances->v[kept - 1].die.addr)
			instances->v[kept++] = *instance;
	instances->nr = kept;
}

void matches__release(struct matches *matches)
{
	array__release(&matches->instances);
	array__release(&matches->plain_entries);
}

void match__offer_functions(struct debuginfo *info, struct near_names *near)
{
	const struct dwarf_index *index = debuginfo__index(info);

	for (size_t i = 0; i < index->nr_names; i++)
		index_name__for_each_entry(entry, index, &index->names[i])
			if (entry->function > INDEX_NO_CODE) {
				near_names__offer(near, dwarf_index__text(index, &index->names[i]));
				break;
			}
}
