/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_LINKS_H
#define PERF_BPF_DWARF_LINKS_H

/*
 * DWARF names other files, and libdw opens them by itself, wherever and whatever they are: a FIFO
 * would hang us, and a container's path would be looked up under our root. With these functions it
 * opens nothing that we have not checked. So never ask dwarf_get_units() or dwarf_cu_info() for a
 * split unit.
 */

#include "dwarf/memory-dwarf.h"
#include "dwarf/raw.h"
#include "dwarf/split-files.h"

struct split_link;

/* The links of one file. It starts zeroed, but for the caller's part of `files`. */
struct dwarf_links {
	struct split_files files;
	struct memory_dwarf empty;
	struct split_link *by_skeleton;
};

/*
 * Call it before DWARF is read, since libdw searches for dwz's file unless it has been given one.
 */
bool dwarf_links__set_no_alt(struct dwarf_links *links, Dwarf *dwarf) __must_check;
/* Sets *SPLIT to the root DIE of the split unit of SKELETON, which is a unit of RAW. */
bool dwarf_links__find_split(struct dwarf_links *links, const struct raw_file *raw,
			     Dwarf_CU *skeleton, Dwarf_Die *split);
void dwarf_links__release(struct dwarf_links *links);

#endif
