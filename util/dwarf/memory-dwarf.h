/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_MEMORY_DWARF_H
#define PERF_BPF_DWARF_MEMORY_DWARF_H

/* A libdw handle on sections that are anywhere in memory, and are not copied. */

#include <elfutils/libdw.h>

#include "base/strbuf.h"

struct memory_section {
	const char *name; /* such as ".debug_info" */
	const void *data;
	size_t size;
};

/* A zeroed one can be released. */
struct memory_dwarf {
	Dwarf *dwarf;
	Elf *elf;
	struct strbuf headers;
};

/* The data of SECTIONS must outlive it. Returns its `dwarf`, which is NULL if libdw refuses. */
Dwarf *memory_dwarf__init(struct memory_dwarf *memory, const struct memory_section *sections,
			  size_t nr);
void memory_dwarf__release(struct memory_dwarf *memory);

#endif
