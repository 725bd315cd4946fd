// SPDX-License-Identifier: GPL-2.0-only
/*
 * Most of .debug_info describes types, which are skipped wherever DW_AT_sibling says how far. What
 * is left is mostly DIEs of a fixed size. An instance of a function has no name of its own: that is
 * found by following its abstract origin, which may lie in another unit (LTO, dwz) or in dwz's
 * supplementary file.
 */
#include "dwarf/scan.h"

#include "base/parallel.h"
#include "base/search.h"
#include "dwarf/die.h"
#include "symbol/elf-limits.h"

#define MAX_DEPTH 1024
#define MAX_ORIGIN_HOPS 8
#define NR_FOREIGN_UNITS 64
#define NR_KNOWN_ORIGINS 4096
#define USUAL_NR_RANGES 2
#define BATCH_SIZE 64
#define PREFETCH_DISTANCE 1024

struct known_origin {
	const u8 *die;
	const char *name;
};

struct scanner {
	const struct raw_file *file;
	const struct addr_ranges *code;
	struct scan_result result;

	struct raw_unit unit;
	u32 unit_number;
	struct addr_ranges ranges;
	s64 ranges_left;
	struct raw_unit foreign_units[NR_FOREIGN_UNITS];
	struct known_origin known_origins[NR_KNOWN_ORIGINS];

	/* The names of the last DIEs, which have no numbers yet. */
	struct interned_name batch[BATCH_SIZE];
	size_t batch_size;
};

u32 name_table__hash(const char *text, size_t len)
{
	u64 hash = len, word;

	for (; len >= sizeof(word); len -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	for (word = 0; len; len--)
		word = word << 8 | (u8)*text++;
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return (hash ^ hash >> 29) * 0x9e3779b97f4a7c15ULL >> 32;
}

static void name_table__grow(struct name_table *table)
{
	table->nr_slots = table->nr_slots ? 2 * table->nr_slots : 256;
	free(table->slots);
	table->slots = xcalloc(table->nr_slots, sizeof(*table->slots));
	for (size_t i = 0; i < table->names.nr; i++) {
		size_t slot = table->names.v[i].hash;

		while (table->slots[slot &= table->nr_slots - 1])
			slot++;
		table->slots[slot] = i + 1;
	}
}

u32 name_table__add(struct name_table *table, struct interned_name name)
{
	size_t slot;

	if (2 * table->names.nr >= table->nr_slots)
		name_table__grow(table);
	for (slot = name.hash; table->slots[slot &= table->nr_slots - 1]; slot++) {
		const struct interned_name *old = &table->names.v[table->slots[slot] - 1];

		if (old->hash == name.hash && old->len == name.len &&
		    (old->text == name.text || !memcmp(old->text, name.text, name.len)))
			return table->slots[slot] - 1;
	}
	array__add(&table->names, name);
	table->slots[slot] = table->names.nr;
	return table->names.nr - 1;
}

void name_table__release(struct name_table *table)
{
	array__release(&table->names);
	free(take_ptr(table->slots));
	table->nr_slots = 0;
}

struct scanner *scanner__new(const struct raw_file *file, const struct addr_ranges *code)
{
	struct scanner *scanner = xzalloc(sizeof(*scanner));

	scanner->file = file;
	scanner->code = code;
	scanner->ranges_left = DWARF_FREE_RANGES + file->sections[RAW_RANGES].size +
			       file->sections[RAW_RNGLISTS].size;
	return scanner;
}

void scanner__delete(struct scanner *scanner)
{
	name_table__release(&scanner->result.names);
	array__release(&scanner->result.entries);
	array__release(&scanner->result.ranges);
	array__release(&scanner->ranges);
	raw_unit__release(&scanner->unit);
	for (size_t i = 0; i < NR_FOREIGN_UNITS; i++)
		raw_unit__release(&scanner->foreign_units[i]);
	free(scanner);
}

/* A lookup is three cache misses in a row. Doing each step for a whole batch overlaps them. */
static void number_batch(struct scanner *scanner)
{
	struct name_table *table = &scanner->result.names;
	struct interned_name *batch = scanner->batch;
	size_t nr = scanner->batch_size, mask = table->nr_slots - 1;
	size_t first = scanner->result.entries.nr - nr;

	for (size_t i = 0; i < nr; i++) {
		batch[i].len = index_entry__key_len(batch[i].text);
		batch[i].hash = name_table__hash(batch[i].text, batch[i].len);
		if (table->slots)
			__builtin_prefetch(&table->slots[batch[i].hash & mask]);
	}
	for (size_t i = 0; i < nr && table->slots; i++)
		if (table->slots[batch[i].hash & mask])
			__builtin_prefetch(&table->names.v[table->slots[batch[i].hash & mask] - 1]);
	for (size_t i = 0; i < nr; i++)
		scanner->result.entries.v[first + i].name = name_table__add(table, batch[i]);
	scanner->batch_size = 0;
}

struct scan_result *scanner__result(struct scanner *scanner)
{
	number_batch(scanner);
	return &scanner->result;
}

static const struct raw_unit *unit_holding(struct scanner *scanner, const struct raw_file *file,
					   u64 offset)
{
	size_t low = array__partition(&file->unit_offsets, start, *start <= offset);
	struct raw_unit *unit;

	if (!file->unit_offsets.nr)
		return NULL;
	low -= low > 0;
	offset = file->unit_offsets.v[low];
	if (file == scanner->file && offset == scanner->unit.offset)
		return &scanner->unit;
	unit = &scanner->foreign_units[low % NR_FOREIGN_UNITS];
	if (unit->file == file && unit->offset == offset)
		return unit;
	return raw_unit__load(unit, file, offset) ? unit : NULL;
}

/* The name of the DIE that REF, an attribute in UNIT, refers to. */
static const char *origin_name(struct scanner *scanner, const struct raw_unit *unit,
			       struct raw_value ref, unsigned int hops)
{
	bool is_alt = ref.form == DW_FORM_GNU_ref_alt || ref.form == DW_FORM_ref_sup4 ||
		      ref.form == DW_FORM_ref_sup8;
	bool is_local = !is_alt && ref.form != DW_FORM_ref_addr;
	const struct raw_file *file = is_alt ? unit->file->alt : unit->file;
	u64 offset = ref.bits + (is_local ? unit->offset : 0);
	const struct raw_abbrev *abbrev;
	struct known_origin *known;
	struct cursor cur;
	struct raw_die entry;
	const u8 *die;
	const char *name;

	if (!ref.form || ref.form == DW_FORM_ref_sig8 || !file || hops > MAX_ORIGIN_HOPS)
		return NULL;
	cur = raw_file__at(file, RAW_INFO, offset);
	die = cur.pos;
	known = &scanner->known_origins[offset % NR_KNOWN_ORIGINS];
	if (known->die == die)
		return known->name;
	if (!is_local)
		unit = unit_holding(scanner, file, offset);
	abbrev = unit ? raw_unit__abbrev(unit, &cur) : NULL;
	if (!abbrev)
		return NULL;
	raw_unit__read_die(unit, &cur, abbrev, true, &entry);
	name = entry.name.form ? raw_unit__string(unit, entry.name) :
				 origin_name(scanner, unit, entry.origin, hops + 1);
	*known = (struct known_origin){ die, name };
	return name;
}

static void add_entry(struct scanner *scanner, const char *name, u32 die, u32 function)
{
	if (!name)
		return;
	__builtin_prefetch(name);
	array__push(&scanner->result.entries)->entry =
		(struct index_entry){ scanner->unit_number, die, function };
	scanner->batch[scanner->batch_size++].text = name;
	if (scanner->batch_size == BATCH_SIZE)
		number_batch(scanner);
}

/* Files `scanner->ranges` under the function. False if the linker dropped its code. */
static bool add_ranges(struct scanner *scanner, u32 function)
{
	size_t before = scanner->result.ranges.nr;

	scanner->ranges_left -= max((s64)scanner->ranges.nr - USUAL_NR_RANGES, 0);
	array__for_each(range, &scanner->ranges)
		if (range->start && range->start < range->end &&
		    range->end - range->start <= UINT32_MAX &&
		    addr_ranges__contain(scanner->code, range->start))
			array__add(&scanner->result.ranges,
				   { range->start, range->end - range->start, scanner->unit_number,
				     function, 0 });
	scanner->ranges.nr = 0;
	return scanner->result.ranges.nr > before;
}

static inline bool is_wanted(unsigned int tag, bool has_code, bool has_value, u32 function)
{
	return (tag == DW_TAG_subprogram && has_code) ||
	       (tag == DW_TAG_inlined_subroutine && has_code && function > INDEX_NO_CODE) ||
	       (tag == DW_TAG_variable && has_value && !function);
}

/* Returns the function that the DIE's children are in. */
static u32 index_entry(struct scanner *scanner, struct cursor *cur, const struct raw_abbrev *abbrev,
		       u32 die, u32 function)
{
	const struct raw_unit *unit = &scanner->unit;
	struct raw_die entry;

	raw_unit__read_die(unit, cur, abbrev, false, &entry);
	if (abbrev->tag == DW_TAG_subprogram) {
		raw_unit__ranges(unit, &entry, &scanner->ranges);
		function = add_ranges(scanner, die) ? die : INDEX_NO_CODE;
	}
	add_entry(scanner,
		  entry.name.form ? raw_unit__string(unit, entry.name) :
				    origin_name(scanner, unit, entry.origin, 0),
		  die, function);
	return function;
}

static inline void skip_attributes(const struct raw_unit *unit, struct cursor *cur,
				   const struct raw_abbrev *abbrev)
{
	if (abbrev->is_fixed) {
		cursor__skip(cur, abbrev->fixed_size);
		return;
	}
	for (size_t i = 0; i < abbrev->nr_specs; i++)
		raw_unit__read_spec(unit, cur, unit->specs.v[abbrev->first_spec + i]);
}

static inline bool is_struct(unsigned int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Whether functions, globals or named structs can be among the DIE's descendants. */
static inline bool is_container(const struct raw_unit *unit, const struct raw_abbrev *abbrev)
{
	if (is_struct(abbrev->tag) || abbrev->tag == DW_TAG_enumeration_type)
		return !unit->is_c;
	if (abbrev->tag == DW_TAG_subprogram)
		return abbrev->has_code || !(unit->is_c || abbrev->is_declaration);
	return abbrev->tag != DW_TAG_subroutine_type && abbrev->tag != DW_TAG_array_type &&
	       abbrev->tag != DW_TAG_call_site && abbrev->tag != DW_TAG_GNU_call_site;
}

/* CUR is just past the DIE's attributes. Moves it past the children, if that can be done. */
static inline bool skip_children(const struct raw_unit *unit, struct cursor *cur,
				 const struct raw_abbrev *abbrev)
{
	u32 sibling;

	if (!abbrev->ends_in_sibling || cur->failed || is_container(unit, abbrev))
		return false;
	memcpy(&sibling, cur->pos - sizeof(sibling), sizeof(sibling));
	/* A jump backwards wraps around, and fails. */
	cursor__skip(cur, le32toh(sibling) - (u64)(cur->pos - unit->start));
	return true;
}

enum scan_status scanner__index_unit(struct scanner *scanner, u32 number, struct index_unit *out)
{
	struct raw_unit *unit = &scanner->unit;
	u32 functions[MAX_DEPTH] = { 0 };
	struct cursor cur;
	size_t depth = 0;

	*out = (struct index_unit){ scanner->file->unit_offsets.v[number], RAW_NO_LINES, 0, 0 };
	if (!raw_unit__load(unit, scanner->file, out->offset))
		return SCAN_CORRUPT;
	out->line_offset = unit->line_offset;
	out->root = unit->root - unit->start;
	out->is_skeleton = unit->is_skeleton;
	if (unit->is_skeleton)
		return SCAN_SKELETON;
	scanner->unit_number = number;
	cur = (struct cursor){ unit->root, unit->end, false };
	while (cur.pos < cur.end) {
		u32 die = cur.pos - unit->start, function = functions[depth];
		const struct raw_abbrev *abbrev = raw_unit__abbrev(unit, &cur);

		/*
		 * The jumps over types hide from the processor's prefetcher that the reading is
		 * sequential.
		 */
		__builtin_prefetch(cur.pos + PREFETCH_DISTANCE);
		__builtin_prefetch(cur.pos + PREFETCH_DISTANCE + 64);
		if (!abbrev) {
			depth -= depth > 0;
			continue;
		}
		if (is_wanted(abbrev->tag, abbrev->has_code, abbrev->has_value, function) ||
		    (abbrev->tag == DW_TAG_subprogram && !abbrev->is_declaration &&
		     !abbrev->is_inline)) {
			if (scanner->ranges_left < 0)
				return SCAN_CORRUPT;
			function = index_entry(scanner, &cur, abbrev, die, function);
		} else {
			skip_attributes(unit, &cur, abbrev);
			if (abbrev->tag == DW_TAG_subprogram)
				function = INDEX_NO_CODE;
		}
		if (!abbrev->has_children || skip_children(unit, &cur, abbrev))
			continue;
		if (++depth == MAX_DEPTH)
			return SCAN_CORRUPT;
		functions[depth] = function;
	}
	return cur.failed ? SCAN_CORRUPT : SCAN_DONE;
}

/* Returns the function that the DIE's children are in. */
static u32 index_die(struct scanner *scanner, Dwarf_Die *die, u32 function)
{
	bool has_code = dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges) ||
			dwarf_hasattr(die, DW_AT_entry_pc);
	bool has_value =
		dwarf_hasattr(die, DW_AT_location) || dwarf_hasattr(die, DW_AT_const_value);
	u32 offset = dwarf_cuoffset(die);

	if (dwarf_tag(die) == DW_TAG_subprogram) {
		die__ranges(die, &scanner->ranges);
		has_code = add_ranges(scanner, offset);
		function = has_code ? offset : INDEX_NO_CODE;
	}
	if (is_wanted(dwarf_tag(die), has_code, has_value, function))
		add_entry(scanner, die__string(die, DW_AT_name), offset, function);
	return function;
}

enum scan_status scanner__index_split_unit(struct scanner *scanner, u32 number, Dwarf_Die *root)
{
	u32 functions[DIE_MAX_DEPTH] = { 0 };
	DIE_WALK(walk, root);

	scanner->unit_number = number;
	die_walk__for_each(die, &walk) {
		if (!dwarf_tag(die) || scanner->ranges_left < 0 ||
		    (walk.depth + 1 == DIE_MAX_DEPTH && dwarf_haschildren(die) > 0))
			return SCAN_CORRUPT;
		functions[walk.depth] = index_die(scanner, die, functions[walk.depth - 1]);
	}
	return SCAN_DONE;
}

struct struct_search {
	const struct raw_file *file;
	const char *name;
	struct raw_unit units[PARALLEL_MAX_THREADS];
	u64 *found; /* for each unit */
};

static void find_struct(void *ctx, unsigned int thread, size_t number)
{
	struct struct_search *search = ctx;
	struct raw_unit *unit = &search->units[thread];
	struct cursor cur;

	if (!raw_unit__load(unit, search->file, search->file->unit_offsets.v[number]))
		return;
	cur = (struct cursor){ unit->root, unit->end, false };
	while (cur.pos < cur.end) {
		u64 offset = unit->offset + (cur.pos - unit->start);
		const struct raw_abbrev *abbrev = raw_unit__abbrev(unit, &cur);
		struct raw_die entry;

		if (!abbrev)
			continue;
		if (is_struct(abbrev->tag) && !abbrev->is_declaration) {
			raw_unit__read_die(unit, &cur, abbrev, false, &entry);
			if (streq(raw_unit__string(unit, entry.name) ?: "", search->name)) {
				search->found[number] = offset;
				return;
			}
		} else {
			skip_attributes(unit, &cur, abbrev);
		}
		if (abbrev->has_children)
			skip_children(unit, &cur, abbrev);
	}
}

void dwarf_scan__find_structs(const struct raw_file *file, const char *name,
			      struct die_offsets *offsets)
{
	__autofree u64 *found = xcalloc(file->unit_offsets.nr + 1, sizeof(*found));
	struct struct_search search = { .file = file, .name = name, .found = found };

	parallel__run(parallel__nr_threads(file->sections[RAW_INFO].size), file->unit_offsets.nr,
		      find_struct, &search);
	for (size_t i = 0; i < file->unit_offsets.nr; i++)
		if (found[i])
			array__add(offsets, found[i]);
	for (size_t i = 0; i < PARALLEL_MAX_THREADS; i++)
		raw_unit__release(&search.units[i]);
}
