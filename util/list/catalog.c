// SPDX-License-Identifier: GPL-2.0-only
#include "list/catalog.h"

#include <stdio.h>

#include "base/log.h"
#include "event/lookup.h"
#include "event/pmu.h"
#include "kernel/features.h"
#include "kernel/modules.h"
#include "kernel/tracefs.h"
#include "list/fields.h"
#include "probe/list/output.h"
#include "probe/syntax/bpftrace.h"

#define NAME_WIDTH 50
/* Each costs a search of the DWARF or the BTF. */
#define MAX_DESCRIBED 1000

#define ONLY(kind) (~(1U << (kind)))
#define ONLY_FUNCTIONS (ONLY(LISTED_FUNCTION) & ONLY(LISTED_IFUNC))

/* The words of perf list. */
static const struct {
	const char *word;
	enum listed_kind kind;
} kind_words[] = {
	{ "hw", LISTED_HARDWARE }, { "hardware", LISTED_HARDWARE },
	{ "sw", LISTED_SOFTWARE }, { "software", LISTED_SOFTWARE },
	{ "cache", LISTED_CACHE }, { "hwcache", LISTED_CACHE },
	{ "pmu", LISTED_PMU },     { "tracepoint", LISTED_TRACEPOINT },
	{ "sdt", LISTED_MARKER },
};

struct catalog {
	const struct catalog_opts *opts;
	struct bpftrace_place place;
	const char *exec, *module;
	bool is_user;
	struct binary_set binaries;
	struct strlist file_names;
	struct listing listing;
};

static void catalog__release(struct catalog *catalog)
{
	listing__release(&catalog->listing);
	strlist__release(&catalog->file_names);
	binary_set__release(&catalog->binaries);
	bpftrace_place__release(&catalog->place);
}

static void use_bpftrace_place(struct catalog *catalog)
{
	struct bpftrace_place *place = &catalog->place;
	struct listing *listing = &catalog->listing;

	if (text__ends_with(place->definition, "%return"))
		*strrchr(place->definition, '%') = '\0';
	listing->glob = place->definition;
	listing->hidden_kinds = place->kind == BPFTRACE_TRACEPOINT ? ONLY(LISTED_TRACEPOINT) :
				place->kind == BPFTRACE_USDT       ? ONLY(LISTED_MARKER) :
								     ONLY_FUNCTIONS;
	catalog->is_user = place->kind == BPFTRACE_UPROBE || place->kind == BPFTRACE_USDT;
	if (catalog->is_user)
		catalog->exec = place->file ?: catalog->exec;
	else
		catalog->module = place->file;
}

static struct error *read_pattern(struct catalog *catalog, const char *pattern)
{
	struct listing *listing = &catalog->listing;

	listing->glob = pattern;
	TRY(bpftrace_place__parse(pattern, &catalog->place));
	if (catalog->place.kind)
		use_bpftrace_place(catalog);
	for (size_t i = 0; i < ARRAY_SIZE(kind_words); i++) {
		bool is_marker = kind_words[i].kind == LISTED_MARKER;

		if (streq(pattern, kind_words[i].word) && (is_marker || !catalog->is_user)) {
			listing->glob = "*";
			listing->hidden_kinds = ONLY(kind_words[i].kind);
			catalog->is_user = is_marker;
		}
	}
	catalog->is_user |= *pattern == '%';
	if (catalog->is_user && !catalog->exec && !catalog->opts->pid)
		return error__hint(
			error__new(EINVAL, "nothing says which file '%s' is in", pattern),
			"give -x FILE or -p PID");
	return NULL;
}

static struct error *add_events(struct listing *listing, enum listed_kind kind)
{
	static const u32 types[] = { [LISTED_HARDWARE] = PERF_TYPE_HARDWARE,
				     [LISTED_SOFTWARE] = PERF_TYPE_SOFTWARE,
				     [LISTED_CACHE] = PERF_TYPE_HW_CACHE };
	STRLIST(names);

	if (kind == LISTED_TRACEPOINT)
		TRY(tracefs__list_names(&names));
	else if (kind == LISTED_PMU)
		pmu__list_events(&names);
	else
		event__list_named(types[kind], &names);
	array__for_each(name, &names)
		listing__offer(listing, (struct listed){ .name = take_ptr(*name), .kind = kind });
	return NULL;
}

static struct error *add_modules(struct catalog *catalog)
{
	const struct kallsyms *kallsyms;
	STRLIST(loaded);

	modules__list_loaded(&loaded);
	if (!loaded.nr)
		return NULL;
	TRY(running_kernel__symbols(&catalog->binaries.kernel, &kallsyms));
	array__for_each(entry, &kallsyms->symbols) {
		if (entry->module && kallsym__is_function(entry) &&
		    strlist__has(&loaded, entry->module))
			listing__offer_symbol(
				&catalog->listing, entry->name,
				(struct listed){ .kind = LISTED_FUNCTION, .file = entry->module });
	}
	return NULL;
}

static struct error *add_kernel(struct catalog *catalog)
{
	struct listing *listing = &catalog->listing;
	struct binary *binary;

	for (enum listed_kind kind = 0; kind <= LISTED_TRACEPOINT; kind++) {
		struct error *err =
			listing__shows(listing, kind) ? add_events(listing, kind) : NULL;

		if (listing->hidden_kinds)
			TRY(err);
		error__warn(error__wrap(err, "tracepoints are left out"));
	}
	if (!listing__shows(listing, LISTED_FUNCTION))
		return NULL;
	TRY(binary_set__get(&catalog->binaries, NULL, catalog->module, &binary));
	TRY(listing__add_binary(listing, binary, binary->module));
	return catalog->module ? NULL : add_modules(catalog);
}

static struct error *add_file(struct catalog *catalog, const char *exec, const char *shown_as)
{
	struct binary *binary;

	TRY(binary_set__get(&catalog->binaries, exec, NULL, &binary));
	return listing__add_binary(&catalog->listing, binary, shown_as);
}

static struct error *add_process(struct catalog *catalog)
{
	const struct target_files *files = binary_set__target_files(&catalog->binaries);
	pid_t pid = catalog->opts->pid;

	if (!files->all.nr)
		return procfs__is_gone(pid) ?
			       error__new(ESRCH, "there is no process %d", pid) :
			       error__new(ENOENT, "process %d runs no file that can be read", pid);
	array__for_each(file, &files->all) {
		char *name = target_file__short_name(*file);

		array__add(&catalog->file_names, name);
		error__warn(add_file(catalog, (*file)->elf->path, name));
	}
	return NULL;
}

static struct error *collect(struct catalog *catalog)
{
	if (!catalog->is_user)
		return add_kernel(catalog);
	return catalog->exec ? add_file(catalog, catalog->exec, NULL) : add_process(catalog);
}

/* As in perf list, a plain word is also looked for inside names. A whole name comes first. */
static void keep_whole_names(struct listing *listing, const char *word)
{
	LISTING(whole, word);

	whole.matches_tail = true;
	array__for_each(item, &listing->items) {
		struct listed copy = *item;

		copy.name = xstrdup(item->name);
		listing__offer(&whole, copy);
	}
	if (!whole.items.nr)
		return;
	listing__release(listing);
	*listing = whole;
	whole = (struct listing){ 0 };
}

static void print_text(const struct listed *item, const struct source_variables *fields)
{
	int width = 0;

	list__print("%-*s  [%s%s%s%s]", NAME_WIDTH, item->name, listed__kind_name(item),
		    item->kind < LISTED_TRACEPOINT ? " event" : "", item->file ? " in " : "",
		    item->file ?: "");
	array__for_each(field, &fields->list)
		width = max(width, (int)min(strlen(field->type_name), (size_t)NAME_WIDTH));
	array__for_each(field, &fields->list)
		list__print("        %-*s  %s", width, field->type_name, field->name);
}

/* FIELDS is NULL if they were not read. */
static void add_json(struct json_object *object, const struct listed *item,
		     const struct source_variables *fields)
{
	struct json_object *array;

	json__set_text(object, "name", item->name);
	json__set_text(object, "kind", listed__kind_name(item));
	json__set_text(object, "file", item->file);
	if (!fields)
		return;
	array = json__add_array(object, "fields");
	array__for_each(field, &fields->list) {
		struct json_object *each = json__push_object(array);

		json__set_text(each, "name", field->name);
		json__set_text(each, "type", field->type_name);
	}
}

static void print_items(struct catalog *catalog)
{
	const struct catalog_opts *opts = catalog->opts;
	JSON(all, json_object_new_array());
	size_t nr_functions = 0;

	array__for_each(item, &catalog->listing.items)
		nr_functions += item->kind == LISTED_FUNCTION;
	array__for_each(item, &catalog->listing.items) {
		__cleanup(source_variables__release) struct source_variables fields = { 0 };
		bool has_fields = opts->with_fields &&
				  (item->kind != LISTED_FUNCTION || nr_functions <= MAX_DESCRIBED);

		if (has_fields)
			error__warn(listed__read_fields(item, &catalog->binaries, &fields));
		if (opts->json)
			add_json(json__push_object(all), item, has_fields ? &fields : NULL);
		else
			print_text(item, &fields);
	}
	if (opts->json)
		list__print_json(all);
	fflush(stdout);
	if (opts->with_fields && nr_functions > MAX_DESCRIBED)
		pr_notice("-v gives the parameters of up to %d functions, and %zu match",
			  MAX_DESCRIBED, nr_functions);
	if (nr_functions && !catalog->is_user && kernel__lacks_kprobes())
		pr_notice("this kernel has no kprobes, so its functions cannot be probed");
}

struct error *catalog__print(const struct catalog_opts *opts)
{
	__cleanup(catalog__release) struct catalog catalog = {
		.opts = opts,
		.exec = opts->exec,
		.is_user = opts->exec || opts->pid,
		.binaries.opts = { .pid = opts->pid, .offline = true },
		.listing.matches_tail = true,
	};
	struct listing *listing = &catalog.listing;
	__autofree char *loose = NULL;
	const char *glob;

	TRY(read_pattern(&catalog, opts->pattern ?: "*"));
	glob = listing->glob;
	if (text__is_identifier(glob))
		listing->glob = loose = xasprintf("*%s*", glob);
	TRY(collect(&catalog));
	if (loose)
		keep_whole_names(listing, glob);
	listing__sort(listing);
	if (!listing->items.nr)
		pr_notice("nothing matches '%s'%s", opts->pattern ?: "*",
			  catalog.is_user ? "" : "; -x FILE or -p PID lists user code");
	print_items(&catalog);
	return NULL;
}
