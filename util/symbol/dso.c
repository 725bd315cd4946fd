// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/dso.h"

#include "base/foreign-file.h"
#include "symbol/debug-file.h"

struct dso *dso__new(struct elf_file *file, const char *root)
{
	struct dso *dso = xzalloc(sizeof(*dso));

	dso->file = file;
	dso->root = foreign_file__is_our_root(root) ? NULL : xstrdup(root);
	return dso;
}

void dso__delete(struct dso *dso)
{
	if (!dso)
		return;
	symtab__release(&dso->symtab);
	elf_file__delete(dso->mini);
	elf_file__delete(dso->debug);
	elf_file__delete(dso->file);
	free(dso->root);
	free(dso);
}

static struct elf_file *separate_debug_file(struct dso *dso)
{
	if (!dso->looked_for_debug)
		dso->debug = debug_file__find(dso->file, dso->root);
	dso->looked_for_debug = true;
	return dso->debug;
}

struct elf_file *dso__dwarf_file(struct dso *dso)
{
	struct elf_file *file = dso->file;

	if (!elf_file__has_dwarf(file))
		file = separate_debug_file(dso);
	return file && elf_file__has_dwarf(file) ? file : NULL;
}

struct symtab *dso__symtab(struct dso *dso)
{
	struct elf_file *more;

	if (dso->read_symbols)
		return &dso->symtab;
	dso->read_symbols = true;
	symtab__add_elf(&dso->symtab, dso->file);
	if (elf_file__section(dso->file, ".symtab", NULL))
		return &dso->symtab;

	more = separate_debug_file(dso);
	if (!more)
		more = dso->mini = debug_file__open_mini(dso->file);
	if (more)
		symtab__add_elf(&dso->symtab, more);
	return &dso->symtab;
}
