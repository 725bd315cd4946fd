// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/raw.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbol/elf-limits.h"

/* No compiler comes near these; they bound what a corrupt file can cost. */
#define MAX_ABBREV_CODE 65535
#define MAX_ABBREV_SPECS 256
#define MAX_RANGES 65536

void raw__enter(struct cursor *cur, u8 *offset_size)
{
	u64 length = cursor__uint(cur, 4);

	*offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
	if (*offset_size == 8)
		length = cursor__uint(cur, 8);
	if (length > (u64)(cur->end - cur->pos))
		cursor__fail(cur);
	else
		cur->end = cur->pos + length;
}

void raw_file__add_section(struct raw_file *file, const char *name, const void *data, size_t size)
{
	static const char *const names[NR_RAW_SECTIONS] = {
		[RAW_INFO] = "info",         [RAW_ABBREV] = "abbrev",           [RAW_STR] = "str",
		[RAW_LINE_STR] = "line_str", [RAW_STR_OFFSETS] = "str_offsets", [RAW_ADDR] = "addr",
		[RAW_RANGES] = "ranges",     [RAW_RNGLISTS] = "rnglists",       [RAW_LINE] = "line",
		[RAW_LOC] = "loc",           [RAW_LOCLISTS] = "loclists",
	};

	name = text__after(name, ".debug_") ?: text__after(name, ".zdebug_");
	for (size_t i = 0; name && i < NR_RAW_SECTIONS; i++) {
		const char *rest = text__after(name, names[i]);

		if (rest && (!*rest || streq(rest, ".dwo")) && !file->sections[i].data) {
			/* Then every string that starts in the section also ends there. */
			while ((i == RAW_STR || i == RAW_LINE_STR) && size &&
			       ((const u8 *)data)[size - 1])
				size--;
			file->sections[i].data = data;
			file->sections[i].size = size;
		}
	}
}

struct cursor raw_file__at(const struct raw_file *file, enum raw_section section, u64 offset)
{
	static const u8 nothing;
	const u8 *data = file->sections[section].data;
	size_t size = file->sections[section].size;

	if (!data || offset > size)
		return (struct cursor){ &nothing, &nothing, true };
	return (struct cursor){ data + offset, data + size, false };
}

bool raw_file__list_units(struct raw_file *file)
{
	u64 offset = 0;

	file->unit_offsets.nr = 0;
	while (offset < file->sections[RAW_INFO].size) {
		struct cursor cur = raw_file__at(file, RAW_INFO, offset);
		u8 offset_size;

		raw__enter(&cur, &offset_size);
		if (cur.failed || cur.pos == cur.end || file->unit_offsets.nr == DWARF_MAX_UNITS)
			return false;
		array__add(&file->unit_offsets, offset);
		offset = cur.end - file->sections[RAW_INFO].data;
	}
	return true;
}

/* -1 if the size is in the data. */
static inline int form_size(const struct raw_unit *unit, u16 form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_addr:
		return unit->addr_size;
	case DW_FORM_ref_addr:
		return unit->version == 2 ? unit->addr_size : unit->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return unit->offset_size;
	default:
		return -1;
	}
}

static u64 read_unsized(struct cursor *cur, u16 form)
{
	switch (form) {
	case DW_FORM_string:
		return (uintptr_t)cursor__string(cur);
	case DW_FORM_sdata:
		return cursor__leb(cur, true);
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return cursor__uleb(cur);
	case DW_FORM_exprloc:
	case DW_FORM_block:
		cursor__skip(cur, cursor__uleb(cur));
		return 0;
	case DW_FORM_block1:
		cursor__skip(cur, cursor__uint(cur, 1));
		return 0;
	case DW_FORM_block2:
		cursor__skip(cur, cursor__uint(cur, 2));
		return 0;
	case DW_FORM_block4:
		cursor__skip(cur, cursor__uint(cur, 4));
		return 0;
	case DW_FORM_data16:
		cursor__skip(cur, 16);
		return 0;
	default:
		cursor__fail(cur);
		return 0;
	}
}

struct raw_value raw_unit__read(const struct raw_unit *unit, struct cursor *cur, u16 form)
{
	int size;

	if (form == DW_FORM_indirect)
		form = cursor__uleb(cur);
	size = form_size(unit, form);
	return (struct raw_value){ form,
				   size >= 0 ? cursor__uint(cur, size) : read_unsized(cur, form) };
}

static const char *string_at(const struct raw_file *file, enum raw_section section, u64 offset)
{
	if (!file || offset >= file->sections[section].size)
		return NULL;
	return (const char *)file->sections[section].data + offset;
}

static u64 table_entry(const struct raw_unit *unit, enum raw_section section, u64 base, u64 index,
		       unsigned int size)
{
	struct cursor cur = raw_file__at(unit->file, section, base + index * size);
	u64 value = cursor__uint(&cur, size);

	return cur.failed ? UINT64_MAX : value;
}

const char *raw_unit__string(const struct raw_unit *unit, struct raw_value value)
{
	switch (value.form) {
	case DW_FORM_string:
		return (const char *)(uintptr_t)value.bits;
	case DW_FORM_strp:
		return string_at(unit->file, RAW_STR, value.bits);
	case DW_FORM_line_strp:
		return string_at(unit->file, RAW_LINE_STR, value.bits);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return string_at(unit->file->alt, RAW_STR, value.bits);
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
		return string_at(unit->file, RAW_STR,
				 table_entry(unit, RAW_STR_OFFSETS, unit->str_offsets_base,
					     value.bits, unit->offset_size));
	default:
		return NULL;
	}
}

static u64 indexed_addr(const struct raw_unit *unit, u64 index)
{
	return table_entry(unit, RAW_ADDR, unit->addr_base, index, unit->addr_size);
}

static bool is_addr_form(u16 form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static u64 to_addr(const struct raw_unit *unit, struct raw_value value)
{
	return !value.form || value.form == DW_FORM_addr ? value.bits :
							   indexed_addr(unit, value.bits);
}

static bool read_abbrev(struct raw_unit *unit, struct cursor *cur, struct raw_abbrev *out)
{
	struct raw_abbrev abbrev = { .first_spec = unit->specs.nr, .is_fixed = true };
	abbrev.tag = cursor__uleb(cur);
	abbrev.has_children = cursor__uint(cur, 1);
	for (;;) {
		u16 name = cursor__uleb(cur), form = cursor__uleb(cur);
		int size = form_size(unit, form);

		if (!name && !form) {
			*out = abbrev;
			return !cur->failed;
		}
		if (abbrev.nr_specs++ == MAX_ABBREV_SPECS)
			return false;
		if (form == DW_FORM_implicit_const)
			cursor__leb(cur, true);
		array__add(&unit->specs, { name, form, size });
		abbrev.is_fixed &= size >= 0;
		abbrev.fixed_size += size;
		abbrev.ends_in_sibling = name == DW_AT_sibling && form == DW_FORM_ref4;
		abbrev.has_code |=
			name == DW_AT_low_pc || name == DW_AT_ranges || name == DW_AT_entry_pc;
		abbrev.has_value |= name == DW_AT_location || name == DW_AT_const_value;
		abbrev.is_inline |= name == DW_AT_inline;
		abbrev.is_declaration |= name == DW_AT_declaration;
	}
}

static bool read_abbrevs(struct raw_unit *unit)
{
	struct cursor cur = raw_file__at(unit->file, RAW_ABBREV, unit->abbrev_offset);

	unit->abbrevs.nr = unit->specs.nr = 0;
	for (size_t nr = 0; cur.pos < cur.end; nr++) {
		u64 code = cursor__uleb(&cur);

		if (!code)
			break;
		if (code > MAX_ABBREV_CODE || nr > MAX_ABBREV_CODE)
			return false;
		while (unit->abbrevs.nr <= code)
			array__push(&unit->abbrevs);
		if (!read_abbrev(unit, &cur, &unit->abbrevs.v[code]))
			return false;
	}
	return !cur.failed;
}

static bool read_root(struct raw_unit *unit)
{
	struct cursor cur = { unit->root, unit->end, false };
	const struct raw_abbrev *abbrev = raw_unit__abbrev(unit, &cur);
	struct raw_value low_pc = { 0 };

	unit->str_offsets_base = unit->addr_base = unit->rnglists_base = 0;
	unit->line_offset = RAW_NO_LINES;
	unit->is_c = unit->is_skeleton = false;
	for (size_t i = 0; abbrev && i < abbrev->nr_specs; i++) {
		struct raw_attr_spec spec = unit->specs.v[abbrev->first_spec + i];
		struct raw_value value = raw_unit__read(unit, &cur, spec.form);

		if (spec.name == DW_AT_low_pc)
			low_pc = value;
		else if (spec.name == DW_AT_stmt_list)
			unit->line_offset = value.bits;
		else if (spec.name == DW_AT_language)
			unit->is_c = value.bits == DW_LANG_C89 || value.bits == DW_LANG_C ||
				     value.bits == DW_LANG_C99 || value.bits == DW_LANG_C11;
		else if (spec.name == DW_AT_str_offsets_base)
			unit->str_offsets_base = value.bits;
		else if (spec.name == DW_AT_addr_base)
			unit->addr_base = value.bits;
		else if (spec.name == DW_AT_rnglists_base)
			unit->rnglists_base = value.bits;
		else if (spec.name == DW_AT_dwo_name || spec.name == DW_AT_GNU_dwo_name)
			unit->is_skeleton = true;
	}
	unit->base_addr = to_addr(unit, low_pc);
	return !cur.failed;
}

static bool read_header(struct raw_unit *unit)
{
	struct cursor cur = raw_file__at(unit->file, RAW_INFO, unit->offset);

	unit->start = cur.pos;
	raw__enter(&cur, &unit->offset_size);
	unit->version = min(cursor__uint(&cur, 2), (u64)UINT8_MAX);
	if (unit->version >= 5) {
		u8 type = cursor__uint(&cur, 1);

		unit->addr_size = cursor__uint(&cur, 1);
		unit->abbrev_offset = cursor__uint(&cur, unit->offset_size);
		if (type == DW_UT_skeleton || type == DW_UT_split_compile)
			cursor__skip(&cur, 8);
		else if (type == DW_UT_type || type == DW_UT_split_type)
			cursor__skip(&cur, 8 + unit->offset_size);
	} else {
		unit->abbrev_offset = cursor__uint(&cur, unit->offset_size);
		unit->addr_size = cursor__uint(&cur, 1);
	}
	unit->root = cur.pos;
	unit->end = cur.end;
	return !cur.failed && unit->version >= 2 && unit->version <= 5 &&
	       (unit->addr_size == 4 || unit->addr_size == 8) && cur.end - unit->start < UINT32_MAX;
}

bool raw_unit__load(struct raw_unit *unit, const struct raw_file *file, u64 offset)
{
	struct raw_unit old = *unit;

	unit->file = file;
	unit->offset = offset;
	if (read_header(unit)) {
		bool same_abbrevs = old.file == file && old.abbrev_offset == unit->abbrev_offset &&
				    old.version == unit->version &&
				    old.offset_size == unit->offset_size &&
				    old.addr_size == unit->addr_size;

		if ((same_abbrevs || read_abbrevs(unit)) && read_root(unit))
			return true;
	}
	unit->file = NULL;
	return false;
}

void raw_unit__release(struct raw_unit *unit)
{
	array__release(&unit->abbrevs);
	array__release(&unit->specs);
}

void raw_unit__read_die(const struct raw_unit *unit, struct cursor *cur,
			const struct raw_abbrev *abbrev, bool name_only, struct raw_die *entry)
{
	*entry = (struct raw_die){ 0 };
	for (size_t i = 0; i < abbrev->nr_specs && !(name_only && entry->name.form); i++) {
		struct raw_attr_spec spec = unit->specs.v[abbrev->first_spec + i];
		struct raw_value value = raw_unit__read_spec(unit, cur, spec);

		if (spec.name == DW_AT_name)
			entry->name = value;
		else if (spec.name == DW_AT_abstract_origin || spec.name == DW_AT_specification)
			entry->origin = value;
		else if (spec.name == DW_AT_low_pc)
			entry->low_pc = value;
		else if (spec.name == DW_AT_high_pc)
			entry->high_pc = value;
		else if (spec.name == DW_AT_ranges)
			entry->ranges = value;
	}
}

static void read_old_ranges(const struct raw_unit *unit, u64 offset, struct addr_ranges *ranges)
{
	struct cursor cur = raw_file__at(unit->file, RAW_RANGES, offset);
	u64 base = unit->base_addr;

	for (size_t i = 0; i < MAX_RANGES; i++) {
		u64 start = cursor__uint(&cur, unit->addr_size);
		u64 end = cursor__uint(&cur, unit->addr_size);

		if (cur.failed || (!start && !end))
			return;
		if (start == (unit->addr_size == 8 ? UINT64_MAX : UINT32_MAX))
			base = end;
		else
			array__add(ranges, { base + start, base + end });
	}
}

static void read_range_list(const struct raw_unit *unit, u64 offset, struct addr_ranges *ranges)
{
	struct cursor cur = raw_file__at(unit->file, RAW_RNGLISTS, offset);
	u64 base = unit->base_addr, start, end;

	for (size_t i = 0; i < MAX_RANGES; i++) {
		switch (cursor__uint(&cur, 1)) {
		case DW_RLE_base_addressx:
			base = indexed_addr(unit, cursor__uleb(&cur));
			continue;
		case DW_RLE_base_address:
			base = cursor__uint(&cur, unit->addr_size);
			continue;
		case DW_RLE_startx_endx:
			start = indexed_addr(unit, cursor__uleb(&cur));
			end = indexed_addr(unit, cursor__uleb(&cur));
			break;
		case DW_RLE_startx_length:
			start = indexed_addr(unit, cursor__uleb(&cur));
			end = start + cursor__uleb(&cur);
			break;
		case DW_RLE_offset_pair:
			start = base + cursor__uleb(&cur);
			end = base + cursor__uleb(&cur);
			break;
		case DW_RLE_start_end:
			start = cursor__uint(&cur, unit->addr_size);
			end = cursor__uint(&cur, unit->addr_size);
			break;
		case DW_RLE_start_length:
			start = cursor__uint(&cur, unit->addr_size);
			end = start + cursor__uleb(&cur);
			break;
		default:
			return;
		}
		if (!cur.failed)
			array__add(ranges, { start, end });
	}
}

void raw_unit__ranges(const struct raw_unit *unit, const struct raw_die *entry,
		      struct addr_ranges *ranges)
{
	u64 offset = entry->ranges.bits;

	if (entry->low_pc.form && entry->high_pc.form) {
		u64 start = to_addr(unit, entry->low_pc);

		array__add(ranges, { start, is_addr_form(entry->high_pc.form) ?
						    to_addr(unit, entry->high_pc) :
						    start + entry->high_pc.bits });
	} else if (entry->ranges.form && unit->version < 5) {
		read_old_ranges(unit, offset, ranges);
	} else if (entry->ranges.form) {
		if (entry->ranges.form == DW_FORM_rnglistx)
			offset = unit->rnglists_base + table_entry(unit, RAW_RNGLISTS,
								   unit->rnglists_base, offset,
								   unit->offset_size);
		read_range_list(unit, offset, ranges);
	}
}

bool addr_ranges__contain(const struct addr_ranges *ranges, u64 addr)
{
	array__for_each(range, ranges)
		if (addr >= range->start && addr < range->end)
			return true;
	return false;
}
