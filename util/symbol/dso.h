/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_DSO_H
#define PERF_BPF_SYMBOL_DSO_H

/* A program or library, with whatever else describes it. Each part is read when first asked for. */

#include "symbol/symtab.h"

struct dso {
	struct elf_file *file;
	char *root;

	/* Private. */
	struct elf_file *debug, *mini;
	struct symtab symtab;
	bool looked_for_debug, read_symbols;
};

/* Takes over FILE. ROOT is where its process's "/" is seen, "/proc/PID/root"; or NULL. */
struct dso *dso__new(struct elf_file *file, const char *root);
void dso__delete(struct dso *dso);
DEFINE_CLEANUP(dso__delete, struct dso)

/* The file that has the DWARF, which may be the binary itself; or NULL. */
struct elf_file *dso__dwarf_file(struct dso *dso);
/* All symbols, at link-time addresses: its own, its debug file's and its packed ones. */
struct symtab *dso__symtab(struct dso *dso);

#endif
