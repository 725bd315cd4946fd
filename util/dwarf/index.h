/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_INDEX_H
#define PERF_BPF_DWARF_INDEX_H

/*
 * Every instance of every function, and every global, by name; and the functions by address. The
 * index is one block without pointers, so the cache stores it as it is.
 */

#include "base/text.h"
#include "dwarf/image.h"
#include "dwarf/index-entry.h"

struct index_name {
	u32 text;        /* an offset in `texts` */
	u32 first_entry; /* they run to the next name's first */
};

struct dwarf_index {
	struct blob blob;
	const struct index_unit *units;
	const struct function_range *ranges; /* by address */
	const struct index_name *names;
	const struct index_entry *entries;
	const u32 *slots; /* a hash table of 1 + the number of a name */
	const char *texts;
	size_t nr_units, nr_ranges, nr_names, nr_slots;
};

/*
 * Reads the index from the cache or makes it. CODE tells functions from those that the linker
 * dropped. What could not be read is left out, and described in GAPS.
 */
void dwarf_index__init(struct dwarf_index *index, struct dwarf_image *image,
		       const struct addr_ranges *code, struct strlist *gaps);
void dwarf_index__release(struct dwarf_index *index);

const struct index_name *dwarf_index__find(const struct dwarf_index *index, const char *key);
const struct function_range *dwarf_index__function_at(const struct dwarf_index *index, u64 addr);

static inline const char *dwarf_index__text(const struct dwarf_index *index,
					    const struct index_name *name)
{
	return index->texts + name->text;
}

#define index_name__for_each_entry(entry, index, name)                                 \
	for (const struct index_entry *entry = (index)->entries + (name)->first_entry; \
	     entry < (index)->entries + (name)[1].first_entry; entry++)

#endif
