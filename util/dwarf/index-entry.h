/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_INDEX_ENTRY_H
#define PERF_BPF_DWARF_INDEX_ENTRY_H

/* The records of the index, which the scan produces and the cache stores. */

#include "base/text.h"

struct index_unit {
	u64 offset;      /* in .debug_info */
	u64 line_offset; /* in .debug_line, or RAW_NO_LINES */
	u32 root;        /* the offset of its root DIE, from its start */
	u32 is_skeleton;
};

/* As an entry's `function`: it is defined in the source, but was dropped or merged with another. */
#define INDEX_NO_CODE 1

/* Offsets count from the start of the unit, or of the split unit if the unit is a skeleton. */
struct index_entry {
	u32 unit;
	u32 die;
	u32 function; /* the out-of-line function that holds `die`, or is it; 0 for a variable */
};

struct function_range {
	u64 start;
	u32 size;
	u32 unit, function;
	u32 padding;
};

/* Names are filed without their template arguments: this is the length of the rest. */
static inline size_t index_entry__key_len(const char *name)
{
	/* Go's type arguments are in square brackets, but in the middle of a name. */
	size_t len = strcspn(name, "<");

	return !len || text__after(name, "operator") ? strlen(name) : len;
}

#endif
