/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_DYNAMIC_H
#define PERF_BPF_SYMBOL_DYNAMIC_H

/* What a file asks of the dynamic linker. */

#include "base/text.h"
#include "symbol/elf-file.h"

/* Adds the names of the libraries that it needs. */
void dynamic__list_needed(const struct elf_file *file, struct strlist *names);
/* What DT_SONAME, DT_RPATH or DT_RUNPATH says; or NULL. */
const char *dynamic__string(const struct elf_file *file, s64 tag);
/* The address of the word that the linker points at its list of loaded files; or 0. */
u64 dynamic__debug_slot(const struct elf_file *file);
/* The path of its dynamic linker; NULL for a static program, and for most libraries. */
const char *dynamic__interpreter(const struct elf_file *file);
/* False for a library, even one that can also be run. */
bool dynamic__is_program(const struct elf_file *file);
/* Whether it uses a symbol NAME that another file must define. */
bool dynamic__imports(const struct elf_file *file, const char *name);
/* Whether a relocation gives it the address of NAME for any use but a call through the PLT. */
bool dynamic__takes_address(const struct elf_file *file, const char *name);
/* How many global functions in TABLE, ".dynsym" or ".symtab", have one of the sorted NAMES. */
size_t dynamic__count_defined(const struct elf_file *file, const char *table,
			      const struct strlist *names, const char **first);
/* Lists, sorted, the names under which the functions at the sorted ADDRS are exported. */
void dynamic__list_exports_at(const struct elf_file *file, const u64 *addrs, size_t nr,
			      struct strlist *names);
/* The address within the file that the word at SLOT is set to when it is loaded; or 0. */
u64 dynamic__slot_target(const struct elf_file *file, u64 slot);
/* The name of the symbol that the word at SLOT is set to; or NULL. */
const char *dynamic__slot_name(const struct elf_file *file, u64 slot);
/* The address of the word that is set to NAME, a symbol of another file; or 0. */
u64 dynamic__import_slot(const struct elf_file *file, const char *name);
/*
 * The slot through which a library reaches the exported variable that holds ADDR, and how far into
 * the variable ADDR is. A program that uses such a variable may have its own copy, which is then
 * the real one.
 */
bool dynamic__variable_slot(const struct elf_file *file, u64 addr, u64 *slot, u64 *offset);

#endif
