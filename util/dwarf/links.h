/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_LINKS_H
#define PERF_BPF_DWARF_LINKS_H

/*
 * DWARF names other files, and libdw opens them by itself: wherever they are, and whatever they
 * are. With these functions it opens nothing unchecked. So never ask dwarf_get_units() or
 * dwarf_cu_info() for a split unit.
 */

#include "dwarf/split-files.h"

/* dwarf_begin(), for a file that may have skeleton units. End *ELF after the Dwarf, or a failure.
 */
Dwarf *dwarf_links__begin(int fd, Elf **elf);
/* Call it for each Dwarf before it is read. COMMON is that of dwz's common file, or NULL. */
void dwarf_links__set_common(Dwarf *dwarf, Dwarf *common);
/* The root of SKELETON's unit in one of FILES. */
bool dwarf_links__find_split(Dwarf_CU *skeleton, struct split_files *files, Dwarf_Die *split);

#endif
