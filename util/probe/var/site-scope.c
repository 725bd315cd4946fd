// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/site-scope.h"

#include "dwarf/names.h"
#include "dwarf/source-path.h"
#include "probe/var/location.h"

#define MAX_VARIABLES 4096
#define MAX_FILES_LISTED 6
#define MAX_IMPORTS 1024

struct global_candidate {
	Dwarf_Die die;
	char *name;
	const void *origin;
	u64 line;
	int depth;
	bool has_place; /* at this site */
};

/*
 * An is_stmt row can be at an instruction of another block, so there lines count for more than
 * addresses.
 */
enum visibility {
	REACH_NONE,
	REACH_BY_ADDRESS, /* enough for a variable that hides no other */
	REACH_FULL,
};

struct variable_collector {
	struct debuginfo *info;
	const struct site_scope *scope;
	const char *name; /* or NULL for all */
	ARRAY(struct global_candidate) found;
};

char *site_scope__variable_name(const struct site_scope *scope, Dwarf_Die *variable)
{
	const char *name = die__name(variable);
	size_t len = strcspn(name, "#"), nr_namesakes = 0, number = 0;
	__autoarray struct die_list all = { 0 };
	Dwarf_Die function = scope->instance.die;

	if (dwarf_tag(variable) != DW_TAG_formal_parameter ||
	    die__language(variable) != LANGUAGE_CXX)
		return xstrdup(name);
	/* clang gives a pack's elements one name; gcc gives them none, or "name#0" and so on. */
	die__parameters(&function, &all);
	array__for_each(other, &all) {
		const char *text = die__name(other);

		nr_namesakes += !len || (strcspn(text, "#") == len && !strncmp(text, name, len));
		if (other->addr == die__origin(variable).addr)
			number = nr_namesakes;
	}
	if (!number || (len && !name[len] && nr_namesakes == 1))
		return xstrdup(name);
	return len ? xasprintf("%.*s__%zu", (int)len, name, number) : xasprintf("arg__%zu", number);
}

static bool is_variable(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return (tag == DW_TAG_formal_parameter || tag == DW_TAG_variable) &&
	       !dwarf_hasattr(die, DW_AT_declaration);
}

static bool is_block(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_lexical_block ||
	       dwarf_tag(die) == DW_TAG_GNU_formal_parameter_pack;
}

static bool is_better(const struct global_candidate *new, const struct global_candidate *old)
{
	if (new->origin == old->origin)
		return new->has_place && !old->has_place;
	return new->depth != old->depth ? new->depth > old->depth : new->line > old->line;
}

static void offer(struct variable_collector *collector, Dwarf_Die *die, int depth,
		  enum visibility reach)
{
	const struct site_scope *scope = collector->scope;
	__autofree char *name = site_scope__variable_name(scope, die);
	struct global_candidate new = { *die, name, .depth = depth };
	bool is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter, is_listed;
	Dwarf_Attribute attr;

	if (!*name || (collector->name && !streq(name, collector->name)))
		return;
	new.origin = die__origin(die).addr;
	new.line = die__number(die, DW_AT_decl_line, 0);
	is_listed = variable__is_listed_at(collector->info, die, scope);
	new.has_place = is_listed || dwarf_hasattr(die, DW_AT_const_value) ||
			(die__location(die, DW_AT_location, &attr) && attr.form == DW_FORM_exprloc);
	if (reach == REACH_NONE)
		return;
	if (reach == REACH_BY_ADDRESS)
		new.depth = -1;
	if (!is_parameter && scope->line && new.line > scope->line)
		return;
	array__for_each(old, &collector->found) {
		if (!streq(old->name, new.name))
			continue;
		/* Where a function starts, nothing hides its parameters. */
		if (is_better(&new, old) &&
		    !(scope->is_start && new.origin != old->origin &&dwarf_tag(&old->die) ==
						 DW_TAG_formal_parameter)) {
			new.name = old->name;
			*old = new;
		}
		return;
	}
	if (collector->found.nr < MAX_VARIABLES) {
		new.name = take_ptr(name);
		array__add(&collector->found, new);
	}
}

static bool has_addresses(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* Returns the last line on which one is called. */
static u32 add_inlined_ranges(Dwarf_Die *block, struct addr_ranges *ranges)
{
	DIE_WALK(walk, block);
	u32 last = 0;

	die_walk__for_each(die, &walk) {
		walk.skip_children = !is_block(die);
		if (dwarf_tag(die) != DW_TAG_inlined_subroutine)
			continue;
		die__ranges(die, ranges);
		last = max(last, (u32)die__number(die, DW_AT_call_line, 0));
	}
	return last;
}

/* A block has no lines of its own, but its instructions and its inlined calls do. */
static u32 last_line_of(struct variable_collector *collector, Dwarf_Die *block)
{
	__autoarray struct addr_ranges ranges = { 0 };
	__autoarray struct line_rows rows = { 0 };
	__autoarray struct addr_ranges inlined = { 0 };
	u32 last;

	die__ranges(block, &ranges);
	last = add_inlined_ranges(block, &inlined);
	debuginfo__rows(collector->info, collector->scope->instance.unit, &ranges, &rows);
	for (size_t i = 0; i < rows.nr; i++)
		if (rows.v[i].file == collector->scope->file &&
		    !addr_ranges__contain(&inlined, rows.v[i].addr) &&
		    (i + 1 == rows.nr || rows.v[i + 1].addr != rows.v[i].addr))
			last = max(last, rows.v[i].line);
	return last;
}

static enum visibility reach_of(struct variable_collector *collector, Dwarf_Die *block)
{
	const struct site_scope *scope = collector->scope;
	bool by_address = !scope->is_start && die__covers(block, scope->pc);

	if (!scope->line || scope->view == LAST_VIEW)
		return by_address ? REACH_FULL : REACH_NONE;
	if (scope->line <= last_line_of(collector, block))
		return REACH_FULL;
	return by_address ? REACH_BY_ADDRESS : REACH_NONE;
}

/* The origin has the source's order, and the variables of which the instance says nothing. */
static void offer_from_origin(struct variable_collector *collector, Dwarf_Die *block, int depth)
{
	Dwarf_Die origin = die__origin(block);

	if (origin.addr == block->addr)
		return;
	die__for_each_child(child, &origin) {
		if (is_variable(&child))
			offer(collector, &child, depth, REACH_FULL);
		if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack)
			continue;
		die__for_each_child(packed, &child)
			offer(collector, &packed, depth, REACH_FULL);
	}
}

static void offer_all(struct variable_collector *collector, Dwarf_Die *function)
{
	enum visibility reaches[DIE_MAX_DEPTH] = { REACH_FULL };
	DIE_WALK(walk, function);

	offer_from_origin(collector, function, 0);
	die_walk__for_each(die, &walk) {
		enum visibility outer = reaches[walk.depth - 1];

		if (is_variable(die))
			offer(collector, die, walk.depth - 1, outer);
		walk.skip_children = !is_block(die);
		if (walk.skip_children)
			continue;
		reaches[walk.depth] = has_addresses(die) ? reach_of(collector, die) : outer;
		if (reaches[walk.depth] == REACH_FULL)
			offer_from_origin(collector, die, walk.depth);
	}
}

static void collect(struct debuginfo *info, const struct site_scope *scope, const char *name,
		    struct die_list *variables)
{
	struct variable_collector collector = { .info = info, .scope = scope, .name = name };
	Dwarf_Die die = scope->instance.die;

	offer_all(&collector, &die);
	for (int is_local = 0; is_local < 2; is_local++)
		array__for_each(candidate, &collector.found)
			if ((dwarf_tag(&candidate->die) == DW_TAG_variable) == is_local)
				array__add(variables, candidate->die);
	array__for_each(candidate, &collector.found)
		free(candidate->name);
	array__release(&collector.found);
}

void site_scope__variables(struct debuginfo *info, const struct site_scope *scope,
			   struct die_list *variables)
{
	collect(info, scope, NULL, variables);
}

bool site_scope__find_local(struct debuginfo *info, const struct site_scope *scope,
			    const char *name, Dwarf_Die *variable)
{
	__autoarray struct die_list found = { 0 };

	collect(info, scope, name, &found);
	if (found.nr)
		*variable = found.v[0];
	return found.nr;
}

void site_scope__find_anywhere(const struct site_scope *scope, const char *name,
			       struct die_list *variables)
{
	DIE_WALK(walk, &scope->instance.die);

	die_walk__for_each(die, &walk) {
		if (is_variable(die) && streq(die__name(die), name))
			array__add(variables, *die);
		walk.skip_children = !is_block(die);
	}
}

static bool is_from_file(struct debuginfo *info, Dwarf_Die *die, const char *file)
{
	__autofree char *path = debuginfo__path(info, die, DW_AT_decl_file);
	Dwarf_Die origin = die__origin(die), root;

	return (path && source_path__matches(path, file)) ||
	       (dwarf_diecu(&origin, &root, NULL, NULL) &&
		source_path__matches(die__name(&root), file));
}

static bool imports(Dwarf_Die *root, const Dwarf_CU *unit, int *budget)
{
	die__for_each_child(child, root) {
		Dwarf_Die imported;

		if (dwarf_tag(&child) == DW_TAG_imported_unit && --*budget > 0 &&
		    die__follow(&child, DW_AT_import, &imported) &&
		    (imported.cu == unit || imports(&imported, unit, budget)))
			return true;
	}
	return false;
}

/* LTO merges units, but origins stay in those of the source. dwz moves them to partial units. */
static bool find_source_unit(Dwarf_Die *die, Dwarf_Die *root)
{
	Dwarf_Die origin = die__origin(die);

	return dwarf_diecu(&origin, root, NULL, NULL) &&
	       (dwarf_tag(root) != DW_TAG_partial_unit || dwarf_diecu(die, root, NULL, NULL));
}

static bool have_same(Dwarf_Die *a, Dwarf_Die *b, unsigned int attribute)
{
	return streq(die__string(a, attribute) ?: "", die__string(b, attribute) ?: "");
}

/* Whether one source file, with its headers, has both the variable and the function. */
static bool is_beside(Dwarf_Die *variable, Dwarf_Die *function)
{
	int budget = MAX_IMPORTS;
	Dwarf_Die its, home;

	if (!find_source_unit(variable, &its) || !find_source_unit(function, &home))
		return false;
	if (its.cu == home.cu)
		return true;
	if (dwarf_tag(&its) == DW_TAG_partial_unit)
		return imports(&home, its.cu, &budget);
	/* ThinLTO describes a function that it takes from another file in a copy of that unit. */
	return home.cu != function->cu && have_same(&its, &home, DW_AT_name) &&
	       have_same(&its, &home, DW_AT_comp_dir);
}

/* Whether NAME, which is VARIABLE's, leads to it from FUNCTION, which is in another file. */
static bool is_visible(Dwarf_Die *variable, Dwarf_Die *function, const char *name)
{
	enum source_language language = die__language(variable);
	STRBUF(own);
	STRBUF(around);

	/* Go's and Ada's names have their package in them, as in "main.total" and "pkg__total". */
	if (language == LANGUAGE_GO || (language == LANGUAGE_OTHER && strstr(name, "__")))
		return true;
	if (language != LANGUAGE_RUST)
		return die__flag(variable, DW_AT_external);
	die__add_qualifiers(variable, &own);
	die__add_qualifiers(function, &around);
	return die__flag(variable, DW_AT_external) || strstr(name, "::") ||
	       text__after(strbuf__str(&around), strbuf__str(&own));
}

/* Rust's units are not files, so there only modules count. */
static bool is_in_scope(Dwarf_Die *variable, Dwarf_Die *function, const char *name)
{
	return is_visible(variable, function, name) ||
	       (die__language(variable) != LANGUAGE_RUST && is_beside(variable, function));
}

/* Higher is nearer to what the name means in the site's source; 0 if it cannot mean this one. */
static int global_rank(Dwarf_Die *die, Dwarf_Die *function, const char *name)
{
	enum source_language language = die__language(die);
	int rank = 1;

	if (language == LANGUAGE_CXX || language == LANGUAGE_RUST) {
		STRBUF(full);
		STRBUF(around);

		die__add_qualifiers(die, &full);
		die__add_qualifiers(function, &around);
		/* The innermost of the scopes that enclose the function wins. */
		if (text__after(strbuf__str(&around), strbuf__str(&full)))
			rank += 8 * (1 + full.len);
		strbuf__addstr(&full, die__name(die));
		if (!source_name__match(name, full.data))
			return 0;
	} else if (!streq(die__name(die), name)) {
		return 0;
	} else {
		rank += 8;
	}
	return rank + (is_beside(die, function) ? 4 : 2 * die__flag(die, DW_AT_external));
}

static size_t count_from_file(struct debuginfo *info, struct die_list *variables, const char *file)
{
	size_t nr = 0;

	array__for_each(variable, variables)
		nr += is_from_file(info, variable, file);
	return nr;
}

/* The shortest end of PATH that only one of VARIABLES is from; or NULL. */
static const char *find_telling_end(struct debuginfo *info, struct die_list *variables,
				    const char *path)
{
	for (const char *at = path + strlen(path); at-- > path;)
		if ((at == path || at[-1] == '/') && count_from_file(info, variables, at) == 1)
			return at;
	return NULL;
}

/* Lists the first few as VAR@FILE. */
static void add_choices(struct debuginfo *info, struct die_list *variables, struct strbuf *out)
{
	for (size_t i = 0; i < min(variables->nr, (size_t)MAX_FILES_LISTED); i++) {
		Dwarf_Die *die = &variables->v[i], root;
		__autofree char *path = debuginfo__path(info, die, DW_AT_decl_file) ?: xstrdup("?");
		const char *file = find_telling_end(info, variables, path);

		/* Each file that includes a header has its own copy of a static there. */
		if (!file && find_source_unit(die, &root))
			file = find_telling_end(info, variables, die__name(&root));
		strbuf__addstr(out, i ? ", " : "");
		if (die__language(die) == LANGUAGE_CXX || die__language(die) == LANGUAGE_RUST)
			die__add_qualifiers(die, out);
		strbuf__addf(out, "%s@", die__name(die));
		/* An argument cannot hold these, but a file may be given by a glob. */
		for (const char *at = file ?: source_path__base(path); *at; at++)
			strbuf__addch(out, strchr(TEXT_BLANKS ",:;=@", *at) ? '?' : *at);
	}
	if (variables->nr > MAX_FILES_LISTED)
		strbuf__addf(out, " and %zu more", variables->nr - MAX_FILES_LISTED);
}

static struct error *ambiguous(struct debuginfo *info, const char *name, struct die_list *best)
{
	STRBUF(list);

	add_choices(info, best, &list);
	return error__hint(error__new(EINVAL, "%zu variables are named '%s'", best->nr, name),
			   "choose one: %s", list.data);
}

static bool has_qualifiers(Dwarf_Die *die, const char *qualifiers)
{
	STRBUF(own);

	die__add_qualifiers(die, &own);
	return streq(strbuf__str(&own), qualifiers);
}

/* Appends those that have the last part of NAME. */
static void list_globals(struct debuginfo *info, const char *name, struct die_list *variables)
{
	const struct dwarf_index *index = debuginfo__index(info);
	__autofree char *key = source_name__last(name);
	const struct index_name *indexed = dwarf_index__find(index, key);
	Dwarf_Die die;

	if (!indexed)
		return;
	index_name__for_each_entry(entry, index, indexed) {
		if (!entry->function && debuginfo__die(info, entry->unit, entry->die, &die))
			array__add(variables, die);
	}
}

/* A static that was optimised away is not in the index, yet it hides other files' globals. */
static void prefer_own_static(Dwarf_Die *function, const char *name, Dwarf_Die *variable)
{
	Dwarf_Die root;

	if (is_beside(variable, function) || !find_source_unit(function, &root))
		return;
	die__for_each_child(child, &root) {
		if (is_variable(&child) && streq(die__name(&child), name) &&
		    !die__flag(&child, DW_AT_external) &&
		    !dwarf_hasattr(&child, DW_AT_specification))
			*variable = child;
	}
}

static struct error *find_global(struct debuginfo *info, const struct site_scope *scope,
				 const char *name, const char *file, const char *qualifiers,
				 Dwarf_Die *variable)
{
	__autoarray struct die_list all = { 0 };
	__autoarray struct die_list best = { 0 };
	Dwarf_Die function = scope->instance.die;
	int best_rank = 1;

	*variable = (Dwarf_Die){ 0 };
	list_globals(info, name, &all);
	array__for_each(die, &all) {
		int rank;

		if (file       ? !is_from_file(info, die, file) :
		    qualifiers ? !has_qualifiers(die, qualifiers) :
				 !is_in_scope(die, &function, name))
			continue;
		rank = global_rank(die, &function, name);
		if (rank > best_rank)
			best.nr = 0;
		if (rank >= best_rank)
			array__add(&best, *die);
		best_rank = max(best_rank, rank);
	}
	/* Weak and inline variables are described in each unit that has them, but are one. */
	if (best.nr > 1 && !(die__flag(best.v, DW_AT_external) &&
			     streq(die__string(&best.v[0], DW_AT_linkage_name) ?: "",
				   die__string(&best.v[best.nr - 1], DW_AT_linkage_name) ?: "")))
		return ambiguous(info, name, &best);
	if (best.nr)
		*variable = best.v[0];
	return NULL;
}

struct error *site_scope__find_global(struct debuginfo *info, const struct site_scope *scope,
				      const char *name, const char *file, Dwarf_Die *variable)
{
	Dwarf_Die function = scope->instance.die;

	TRY(find_global(info, scope, name, file, NULL, variable));
	if (variable->addr && !file)
		prefer_own_static(&function, name, variable);
	return NULL;
}

struct error *site_scope__hint_statics(struct debuginfo *info, const struct site_scope *scope,
				       const char *name, struct error *err)
{
	__autoarray struct die_list all = { 0 };
	__autoarray struct die_list foreign = { 0 };
	Dwarf_Die function = scope->instance.die;
	STRBUF(list);

	list_globals(info, name, &all);
	array__for_each(die, &all) {
		if (global_rank(die, &function, name) && !is_in_scope(die, &function, name))
			array__add(&foreign, *die);
	}
	add_choices(info, &foreign, &list);
	return list.len ?
		       error__hint(err, "for another file's static variable, write %s", list.data) :
		       err;
}

struct error *site_scope__find_definition(struct debuginfo *info, const struct site_scope *scope,
					  Dwarf_Die *declaration, Dwarf_Die *variable)
{
	Dwarf_Die function = scope->instance.die;
	STRBUF(qualifiers);

	die__add_qualifiers(declaration, &qualifiers);
	TRY(find_global(info, scope, die__name(declaration), NULL, strbuf__str(&qualifiers),
			variable));
	/* Another unit's static is only a namesake. */
	if (variable->addr && !die__flag(variable, DW_AT_external) &&
	    die__origin(variable).cu != declaration->cu &&
	    die__origin(variable).cu != die__origin(&function).cu)
		*variable = (Dwarf_Die){ 0 };
	return NULL;
}
