/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_DWARF_LINKS_H
#define PERF_BPF_SYMBOL_DWARF_LINKS_H

/*
 * DWARF names other files, and libdw opens them by itself: wherever they are, and whatever they
 * are. With these two it opens nothing unchecked. So never ask dwarf_get_units() or dwarf_cu_info()
 * for a split unit.
 */

#include <elfutils/libdw.h>

#include "base/compiler.h"

/* Call it for each Dwarf before it is read. COMMON is that of dwz's common file, or NULL. */
void dwarf_links__set_common(Dwarf *dwarf, Dwarf *common);
/* The root of SKELETON's unit in a .dwo file under ROOT, which is as in base/foreign-file.h. */
bool dwarf_links__find_split(Dwarf_CU *skeleton, const char *root, Dwarf_Die *split);

#endif
