/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_PACKAGE_H
#define PERF_BPF_DWARF_PACKAGE_H

/* Presents a split unit as a plain .dwo file, whichever kind of file it is stored in. */

#include "symbol/elf-file.h"

/* A .dwp file, which holds the split units of a whole program. */
struct dwarf_package;

/* FILE is not needed afterwards. */
struct error *dwarf_package__open(const struct elf_file *file, struct dwarf_package **out);
void dwarf_package__delete(struct dwarf_package *package);
DEFINE_CLEANUP(dwarf_package__delete, struct dwarf_package)

/*
 * Opens the unit whose DWO ID is ID as a .dwo file, or sets *FD to -1 if there is no such unit.
 * Give it to dwarf_begin() before the next call.
 */
struct error *dwarf_package__open_unit(struct dwarf_package *package, u64 id, int *fd);
/* The same for a .dwo file, or an object file that was compiled with -gsplit-dwarf=single. */
struct error *dwarf_object__open_unit(const struct elf_file *file, u64 id, int *fd);

#endif
