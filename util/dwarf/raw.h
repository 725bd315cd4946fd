/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_RAW_H
#define PERF_BPF_DWARF_RAW_H

/*
 * DWARF's encodings, read straight from the sections. libdw answers questions about single DIEs;
 * this serves the passes over whole sections, which must be quick and run in several threads.
 */

#include <endian.h>

#include "base/array.h"
#include "base/cursor.h"

/* Reads the length that starts a unit or a table, and ends CUR where that ends. */
void raw__enter(struct cursor *cur, u8 *offset_size);

enum raw_section {
	RAW_INFO,
	RAW_ABBREV,
	RAW_STR,
	RAW_LINE_STR,
	RAW_STR_OFFSETS,
	RAW_ADDR,
	RAW_RANGES,
	RAW_RNGLISTS,
	RAW_LINE,
	RAW_LOC,
	RAW_LOCLISTS,
	NR_RAW_SECTIONS
};

struct raw_file {
	struct {
		const u8 *data;
		size_t size;
	} sections[NR_RAW_SECTIONS];
	struct raw_file *alt;    /* dwz's supplementary file, or NULL */
	ARRAY(u64) unit_offsets; /* filled by raw_file__list_units() */
};

/* Notes the section, if NAME is one that is read here. */
void raw_file__add_section(struct raw_file *file, const char *name, const void *data, size_t size);
struct cursor raw_file__at(const struct raw_file *file, enum raw_section section, u64 offset);
/* False if the chain of units breaks off; those before the break are listed. */
bool raw_file__list_units(struct raw_file *file);

struct raw_attr_spec {
	u16 name, form;
	s16 size; /* -1 if that is in the data */
};

struct raw_abbrev {
	u32 first_spec;
	u16 nr_specs;
	u16 tag;        /* 0 if the code is not defined */
	u16 fixed_size; /* of the attributes, if `is_fixed` */
	bool is_fixed;
	bool has_children;
	bool ends_in_sibling; /* the last attribute is a four-byte DW_AT_sibling */
	bool has_code;        /* it has addresses */
	bool has_value;       /* it has a location or a constant value */
	bool is_declaration;
	bool is_inline;
};

/* A zeroed one can be loaded, and a loaded one can be loaded again. */
struct raw_unit {
	const struct raw_file *file;
	u64 offset;
	const u8 *start, *root, *end;
	u8 version, offset_size, addr_size;

	u64 abbrev_offset;
	ARRAY(struct raw_abbrev) abbrevs; /* by code */
	ARRAY(struct raw_attr_spec) specs;

	/* From the root DIE. */
	u64 base_addr, str_offsets_base, addr_base, rnglists_base;
	u64 line_offset; /* RAW_NO_LINES if there is no line table */
	bool is_c, is_skeleton;
};

#define RAW_NO_LINES UINT64_MAX

bool raw_unit__load(struct raw_unit *unit, const struct raw_file *file, u64 offset);
void raw_unit__release(struct raw_unit *unit);

/* Reads a DIE's abbreviation code. NULL for the end of a list of children, and on failure. */
static inline const struct raw_abbrev *raw_unit__abbrev(const struct raw_unit *unit,
							struct cursor *cur)
{
	u64 code = cursor__uleb(cur);

	if (code && code < unit->abbrevs.nr && unit->abbrevs.v[code].tag)
		return &unit->abbrevs.v[code];
	if (code)
		cursor__fail(cur);
	return NULL;
}

/* An attribute as it is stored; `form` is 0 if it is absent. A DW_FORM_string is its address. */
struct raw_value {
	u16 form;
	u64 bits;
};

struct raw_value raw_unit__read(const struct raw_unit *unit, struct cursor *cur, u16 form);

static inline struct raw_value raw_unit__read_spec(const struct raw_unit *unit, struct cursor *cur,
						   struct raw_attr_spec spec)
{
	return spec.size >= 0 ? (struct raw_value){ spec.form, cursor__uint(cur, spec.size) } :
				raw_unit__read(unit, cur, spec.form);
}

/* NULL if it is not a string, or lies in a file that is missing. */
const char *raw_unit__string(const struct raw_unit *unit, struct raw_value value);

/* The attributes that the index needs. */
struct raw_die {
	struct raw_value name, origin, low_pc, high_pc, ranges;
};

/* With NAME_ONLY, it stops at the name, and leaves CUR inside the DIE. */
void raw_unit__read_die(const struct raw_unit *unit, struct cursor *cur,
			const struct raw_abbrev *abbrev, bool name_only, struct raw_die *entry);

struct addr_range {
	u64 start, end;
};

DEFINE_ARRAY(addr_ranges, struct addr_range);

/* Appends the DIE's ranges. */
void raw_unit__ranges(const struct raw_unit *unit, const struct raw_die *entry,
		      struct addr_ranges *ranges);
bool addr_ranges__contain(const struct addr_ranges *ranges, u64 addr);

#endif
