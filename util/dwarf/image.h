/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_IMAGE_H
#define PERF_BPF_DWARF_IMAGE_H

/* One file's DWARF, ready to read: decompressed, and relocated if the file is a module. */

#include <elfutils/libdw.h>

#include "base/error.h"
#include "dwarf/cache.h"
#include "dwarf/links.h"
#include "dwarf/raw.h"

/* The sections of a relocatable file (a module) have no addresses, so they are given these. */
#define DEBUGINFO_REL_ADDR(section_index, offset) ((u64)(section_index) << 32 | (offset))
#define DEBUGINFO_REL_SECTION(addr) ((size_t)((addr) >> 32))
#define DEBUGINFO_REL_OFFSET(addr) ((u32)(addr))

struct dwarf_image {
	struct dwarf_links links; /* its `files` are set up by the caller */
	Elf *original;
	struct sigbus_guard *guard;
	Elf *prepared; /* an ELF file in `copy`; NULL if the original can be read as it is */
	struct blob copy;
	struct cache_key key;
	Dwarf *dwarf;
	struct raw_file raw;
};

enum dwarf_use {
	DWARF_FOR_PROBES,
	/*
	 * Only DIEs and their ranges are read, and a dwz file may be missing. The cache is read but
	 * not written, since a profile of a whole machine would push out what probes have put
	 * there.
	 */
	DWARF_FOR_NAMES,
};

/* IMAGE is zeroed, and is to be released even on failure. ENODATA if there is no DWARF. */
struct error *dwarf_image__open(struct dwarf_image *image, const struct elf_file *file,
				enum dwarf_use use);
/* The same for an ELF image that is taken as it is, and for libdw alone: `raw` stays empty. */
bool dwarf_image__open_memory(struct dwarf_image *image, char *bytes, size_t size);
void dwarf_image__release(struct dwarf_image *image);
static inline bool dwarf_image__find_split(struct dwarf_image *image, Dwarf_CU *skeleton,
					   Dwarf_Die *split)
{
	return dwarf_links__find_split(&image->links, &image->raw, skeleton, split);
}

/* Finds the debug sections of ELF, which must be uncompressed or have been read by libdw. */
void raw_file__init(struct raw_file *raw, Elf *elf);

#endif
