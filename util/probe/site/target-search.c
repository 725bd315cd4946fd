// SPDX-License-Identifier: GPL-2.0-only
/*
 * A name means what it would in the program's source. So the program's own functions come first,
 * then what the libraries export, in the linker's order, and last their private functions.
 *
 * A large program has hundreds of libraries, and a mistyped name is looked for in all of them. So
 * no debug file is downloaded for a library, and its DWARF is read only for a source file's name.
 */
#include "probe/site/target-search.h"

#include "base/log.h"
#include "base/search.h"
#include "probe/binary/find-symbol.h"
#include "probe/site/find-usdt.h"
#include "probe/site/missing.h"
#include "probe/site/search.h"
#include "symbol/debug-file.h"
#include "symbol/dynamic.h"
#include "symbol/library-name.h"

struct file_search {
	struct binary_set *set;
	const struct binary_query *query;
	const struct point_spec *point;
};

typedef bool file_test_fn(const struct file_search *search, struct target_file *file);

/* NULL if it cannot be probed. */
static struct binary *open_binary(struct binary_set *set, const struct target_file *file)
{
	struct binary *binary = NULL;

	error__delete(binary_set__get(set, file->elf->path, NULL, &binary));
	return binary;
}

static bool has_function(const struct file_search *search, const struct symtab *symtab,
			 bool with_old_versions)
{
	const struct point_spec *point = search->point;
	struct symbol_query wanted = { point->function, point->version,
				       search->query->exact_symbol };
	__autoarray struct symbol_matches matches = { 0 };

	if (point->function)
		symbol_matches__find(symtab, &wanted, &matches);
	array__for_each(match, &matches) {
		if (match->symbol->kind != SYMBOL_LABEL &&
		    (with_old_versions || !match->symbol->is_old_version))
			return true;
	}
	return false;
}

static bool has_point(const struct file_search *search, struct target_file *file)
{
	struct binary *binary = open_binary(search->set, file);

	return binary && site_search__has(binary, search->query, true);
}

static bool has_own_point(const struct file_search *search, struct target_file *file)
{
	const char *function = search->point->function;
	struct binary *binary;

	if (function && !search->point->file && dynamic__imports(file->elf, function))
		return false;
	binary = open_binary(search->set, file);
	return binary && site_search__has(binary, search->query, false);
}

static bool exports_point(const struct file_search *search, struct target_file *file)
{
	return has_function(search, target_file__exports(file), search->point->version) &&
	       (!search->point->file || has_point(search, file));
}

static bool has_private_point(const struct file_search *search, struct target_file *file)
{
	__cleanup(elf_file__deletep) struct elf_file *debug =
		elf_file__has_dwarf(file->elf) ? NULL :
						 debug_file__find_local(file->elf, file->root);
	__cleanup(symtab__release) struct symtab symtab = { 0 };

	if (!search->point->function)
		return elf_file__has_dwarf(debug ?: file->elf) && has_point(search, file);
	symtab__add_elf(&symtab, debug ?: file->elf);
	symtab__sort(&symtab);
	return has_function(search, &symtab, true) && has_point(search, file);
}

static bool has_marker(const struct file_search *search, struct target_file *file)
{
	__autoarray struct sdt_notes notes = { 0 };

	error__delete(sdt_notes__read(file->elf, &notes));
	array__for_each(note, &notes) {
		if (usdt__is_marker(search->point, note))
			return true;
	}
	return false;
}

static struct target_file *find_first(const struct file_search *search,
				      const struct linked_program *program, size_t first,
				      file_test_fn *test)
{
	for (size_t i = first; i < program->files.nr; i++) {
		if (test(search, program->files.v[i]))
			return program->files.v[i];
	}
	return NULL;
}

static struct target_file *find_in_program(const struct file_search *search,
					   const struct linked_program *program)
{
	struct target_file *main_file = program->files.v[0];

	if (search->point->marker)
		return find_first(search, program, 0, has_marker);
	if (has_own_point(search, main_file))
		return main_file;
	return find_first(search, program, 1, exports_point)             ?:
		       (has_point(search, main_file) ? main_file : NULL) ?:
		       find_first(search, program, 1, has_private_point);
}

const struct target_file *target_search__find(struct binary_set *set,
					      const struct binary_query *query)
{
	const struct file_search search = { set, query, query->point };

	array__for_each(program, &binary_set__target_files(set)->programs) {
		const struct target_file *file = find_in_program(&search, program);

		if (file)
			return file;
	}
	return NULL;
}

static void offer_names(const struct target_files *files, const struct point_spec *point,
			struct near_names *near)
{
	array__for_each(file, &files->all) {
		__autoarray struct sdt_notes notes = { 0 };

		if (point->function) {
			symbol_finder__offer_functions(target_file__exports(*file), near);
			continue;
		}
		error__delete(sdt_notes__read((*file)->elf, &notes));
		usdt__offer_markers(&notes, near);
	}
}

struct error *target_search__explain(struct binary_set *set, const struct point_spec *point,
				     struct binary *kernel)
{
	const struct target_files *files = binary_set__target_files(set);
	const struct target_file *main_file = files->programs.v->files.v[0];
	const char *name = point->marker ? point->text : point->function ?: point->file;
	const char *what = point->marker ? "marker" : point->function ? "function" : "source file";
	struct binary *program = point->marker ? NULL : open_binary(set, main_file);
	struct binary *const searched[] = { program, kernel };
	NEAR_NAMES(near, name);
	struct error *err;

	err = kernel ? error__new(ESRCH,
				  "the kernel has no %s '%s', and nor has '%s' or a library of it",
				  what, name, main_file->elf->path) :
		       error__new(ESRCH, "neither '%s' nor a library of it has a %s '%s'",
				  main_file->elf->path, what, name);
	if (kernel && point->function && missing__hint_tracepoint(name, &err))
		return err;
	if (point->marker || point->function)
		offer_names(files, point, &near);
	for (size_t i = 0; i < ARRAY_SIZE(searched); i++) {
		if (searched[i] && point->function)
			symbol_finder__offer_functions(searched[i]->symtab, &near);
	}
	err = near_names__hint(&near, err);
	for (size_t i = 0; i < ARRAY_SIZE(searched); i++) {
		if (searched[i] && !near.nr && (searched[i] != kernel || !strstr(name, "::")))
			err = binary__hint_dwarf(searched[i], err);
	}
	return error__hint(
		err,
		"if it is in a library or program that is loaded later, name that with -x FILE");
}

const struct target_file *target_search__find_global(struct binary_set *set, const char *symbol)
{
	const struct strlist names = { (char **)&symbol, 1, 1 };
	const char *found;

	array__for_each(file, &binary_set__target_files(set)->all) {
		const struct elf_file *elf = (*file)->elf;
		bool is_full = dynamic__is_program(elf) && elf_file__section(elf, ".symtab", NULL);

		if (dynamic__count_defined(elf, is_full ? ".symtab" : ".dynsym", &names, &found))
			return *file;
	}
	return NULL;
}

static bool is_same_library(const struct target_file *file, const struct probe_file *probed)
{
	return (file->st.st_dev == probed->st.st_dev && file->st.st_ino == probed->st.st_ino) ||
	       library_name__is_version(basename(file->elf->path), basename(probed->path));
}

static void tell_of_binding(const struct linked_program *program, const struct target_file *file,
			    const char *symbol, const struct binary *library)
{
	__autofree char *function = symbol_name__source(symbol, false);
	__autofree char *name = target_file__short_name(file);
	const char *quote = strchr(function, ' ') ? "\"" : "";

	pr_notice(
		"'%s' takes '%s' from '%s', not from %s; to see its calls, write 'exec=%s;%s%s%s'",
		basename(program->files.v[0]->elf->path), function, file->elf->path, library->title,
		name, quote, function, quote);
}

static void check_program(const struct linked_program *program, struct binary *library,
			  const struct strlist *exports)
{
	bool has_passed_libc = false;

	for (size_t i = 0; i < (program->is_ordered ? program->files.nr : 1); i++) {
		const struct target_file *file = program->files.v[i];
		const char *symbol;

		if (is_same_library(file, &library->file)) {
			library->file.precedes_libc |= !has_passed_libc;
			return;
		}
		has_passed_libc |= library_name__matches("libc", basename(file->elf->path));
		if (dynamic__count_defined(file->elf, ".dynsym", exports, &symbol)) {
			tell_of_binding(program, file, symbol, library);
			return;
		}
	}
}

void target_search__check_binding(struct binary_set *set, struct binary *library,
				  const struct binary_sites *sites)
{
	__autoarray ARRAY(u64) addrs = { 0 };
	STRLIST(exports);

	array__for_each(site, &sites->list)
		array__add(&addrs, site->addr);
	dynamic__list_exports_at(library->file.elf, addrs.v, addrs.nr, &exports);
	if (!exports.nr)
		return;
	array__for_each(program, &binary_set__target_files(set)->programs) {
		if (!program->is_launcher)
			check_program(program, library, &exports);
	}
}
