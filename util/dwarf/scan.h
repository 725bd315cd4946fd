/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_SCAN_H
#define PERF_BPF_DWARF_SCAN_H

/* The passes over all of .debug_info. Each thread has a scanner and gives it units in turn. */

#include <elfutils/libdw.h>

#include "dwarf/index-entry.h"
#include "dwarf/raw.h"

struct interned_name {
	const char *text; /* borrowed, and not ended at `len` */
	u32 len, hash;
};

/* Gives each distinct name a number. A zeroed one is empty. */
struct name_table {
	ARRAY(struct interned_name) names;
	u32 *slots; /* 1 + a name's number; a power of two of them, probed in order */
	size_t nr_slots;
};

u32 name_table__hash(const char *text, size_t len);
u32 name_table__add(struct name_table *table, struct interned_name name);
void name_table__release(struct name_table *table);

struct scanned_entry {
	u32 name;
	struct index_entry entry;
};

struct scan_result {
	struct name_table names;
	ARRAY(struct scanned_entry) entries;
	ARRAY(struct function_range) ranges;
};

struct scanner;

struct scanner *scanner__new(const struct raw_file *file, const struct addr_ranges *code);
void scanner__delete(struct scanner *scanner);
struct scan_result *scanner__result(struct scanner *scanner);

enum scan_status {
	SCAN_DONE,
	SCAN_CORRUPT,
	SCAN_SKELETON, /* the DIEs are in a .dwo file */
};

enum scan_status scanner__index_unit(struct scanner *scanner, u32 number, struct index_unit *unit);
/* This uses libdw, and so only one thread may. */
enum scan_status scanner__index_split_unit(struct scanner *scanner, u32 number, Dwarf_Die *root);

/* The offset in FILE's .debug_info of the first struct, class or union NAME of each unit. */
DEFINE_ARRAY(die_offsets, u64);

void dwarf_scan__find_structs(const struct raw_file *file, const char *name,
			      struct die_offsets *offsets);

#endif
