// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/split-files.h"

#include <dwarf.h>
#include <libgen.h>

#include "base/foreign-file.h"
#include "base/log.h"

void split_files__release(struct split_files *files)
{
	strlist__release(&files->paths);
	dwarf_package__delete(take_ptr(files->package));
	free(take_ptr(files->package_path));
}

static void warn_unless_absent(struct error *err)
{
	if (err && (err->code == ENOENT || err->code == ENOTDIR))
		error__delete(err);
	else
		error__warn(error__wrap(err, "ignoring split DWARF"));
}

/* Takes over PATH, which may be NULL. */
static void add_new(struct strlist *paths, char *path)
{
	if (path && !strlist__has(paths, path))
		array__add(paths, path);
	else
		free(path);
}

static struct error *open_package(struct split_files *files, const char *path)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;

	TRY(elf_file__open_in(files->root, path, &file));
	TRY(dwarf_package__open(file, &files->package));
	pr_debug("split DWARF is read from '%s'", path);
	files->package_path = xstrdup(path);
	return NULL;
}

/* The package of "app" is "app.dwp". That of a debug file "app.debug" may be so too. */
static void find_package(struct split_files *files)
{
	STRLIST(tried);

	files->has_searched = true;
	if (files->program)
		add_new(&files->paths, foreign_file__path(files->root, files->program->fd));
	add_new(&files->paths, foreign_file__path(files->root, files->dwarf_fd));
	array__for_each(path, &files->paths) {
		add_new(&tried, xasprintf("%s.dwp", *path));
		if (text__ends_with(*path, ".debug"))
			add_new(&tried,
				xasprintf("%.*s.dwp", (int)(strrchr(*path, '.') - *path), *path));
	}
	/* The program may have been named by a link, as libraries are. */
	if (files->program)
		add_new(&tried, xasprintf("%s.dwp", files->program->path));
	for (size_t i = 0; i < tried.nr && !files->package; i++)
		warn_unless_absent(open_package(files, tried.v[i]));
}

static const char *root_string(Dwarf_CU *unit, unsigned int name)
{
	Dwarf_Attribute attr;
	Dwarf_Die root;

	if (dwarf_cu_info(unit, NULL, NULL, &root, NULL, NULL, NULL, NULL))
		return NULL;
	return dwarf_formstring(dwarf_attr(&root, name, &attr));
}

static const char *dwo_name(Dwarf_CU *skeleton)
{
	return root_string(skeleton, DW_AT_dwo_name) ?: root_string(skeleton, DW_AT_GNU_dwo_name);
}

/*
 * Lists where the compiler wrote the file, and then where it would be if it had been moved with the
 * program.
 */
static void list_places(const struct split_files *files, Dwarf_CU *skeleton, struct strlist *places)
{
	const char *name = dwo_name(skeleton), *compiled_in = root_string(skeleton, DW_AT_comp_dir);
	const char *slash = name ? strrchr(name, '/') : NULL;

	if (!name)
		return;
	if (*name == '/')
		add_new(places, xstrdup(name));
	else if (compiled_in && *compiled_in == '/')
		add_new(places, xasprintf("%s/%s", compiled_in, name));
	array__for_each(path, &files->paths) {
		__autofree char *copy = xstrdup(*path);
		const char *dir = dirname(copy);

		if (*name != '/' && compiled_in && *compiled_in != '/')
			add_new(places, xasprintf("%s/%s/%s", dir, compiled_in, name));
		if (*name != '/')
			add_new(places, xasprintf("%s/%s", dir, name));
		if (slash)
			add_new(places, xasprintf("%s%s", dir, slash));
	}
}

static struct error *open_object(const struct split_files *files, const char *path, u64 id, int *fd)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;

	TRY(elf_file__open_in(files->root, path, &file));
	return dwarf_object__open_unit(file, id, fd);
}

int split_files__open(struct split_files *files, Dwarf_CU *skeleton)
{
	STRLIST(places);
	int fd = -1;
	u64 id;

	if (dwarf_cu_info(skeleton, NULL, NULL, NULL, NULL, &id, NULL, NULL))
		return -1;
	if (!files->has_searched)
		find_package(files);
	if (files->package)
		warn_unless_absent(dwarf_package__open_unit(files->package, id, &fd));
	if (fd < 0)
		list_places(files, skeleton, &places);
	for (size_t i = 0; i < places.nr && fd < 0; i++)
		warn_unless_absent(open_object(files, places.v[i], id, &fd));
	return fd;
}

char *split_files__describe_missing(const struct split_files *files, Dwarf_CU *skeleton)
{
	const char *name = dwo_name(skeleton) ?: ".dwo";

	if (files->package)
		return xasprintf("'%s' is missing, and '%s' lacks it or is from another build",
				 name, files->package_path);
	return xasprintf("'%s' is missing, or is from another build", name);
}
