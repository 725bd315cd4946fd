/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_SYMTAB_H
#define PERF_BPF_SYMBOL_SYMTAB_H

/* The defined functions and variables of one binary, or of the kernel. A zeroed table is empty. */

#include "base/text.h"
#include "kernel/kallsyms.h"
#include "symbol/elf-file.h"

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_IFUNC, /* the address is that of a resolver, which picks the function */
	SYMBOL_OBJECT,
	SYMBOL_LABEL, /* it has no type: assembly code, or a mark left by the linker */
};

/* The strings belong to whatever the symbol was read from, which must outlive the table. */
struct symbol {
	u64 addr, size;
	const char *name;    /* mangled, and without its version */
	const char *version; /* or NULL */
	const char *source;  /* of a local symbol: the file's name, if that is known */
	u32 section;         /* its index, in a relocatable file */
	u8 kind;
	bool is_global, is_weak;
	bool is_old_version; /* "name@V", as opposed to the default, "name@@V" */
};

/* Where code or data starts, by a mapping symbol. */
struct symtab_mapping {
	u64 addr;
	bool is_data;
};

struct symtab {
	ARRAY(struct symbol) symbols;
	ARRAY(struct symtab_mapping) mappings;
	struct strlist strings;
	u64 name_bytes;
	bool sorted;
};

/* Adds .symtab and .dynsym, or a stripped Go program's function table. Repeats are kept. */
void symtab__add_elf(struct symtab *symtab, const struct elf_file *file);
/* Adds .dynsym alone. */
void symtab__add_exports(struct symtab *symtab, const struct elf_file *file);
/* Adds the symbols of MODULE: NULL for the kernel itself, "*" for everything. */
void symtab__add_kallsyms(struct symtab *symtab, const struct kallsyms *kallsyms,
			  const char *module);
void symtab__release(struct symtab *symtab);

/*
 * The code symbol that holds ADDR, or NULL; of aliases, the one that people know best. A symbol
 * without a size reaches to the next one. The first call sorts the table, which moves the symbols.
 */
const struct symbol *symtab__function_at(struct symtab *symtab, u64 addr);
/* Whether the assembler marked ADDR as data, although it may be within a function. */
bool symtab__is_data(struct symtab *symtab, u64 addr);
void symtab__sort(struct symtab *symtab);

#endif
