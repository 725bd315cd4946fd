// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/index.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/parallel.h"
#include "base/search.h"
#include "dwarf/scan.h"

#define INDEX_KIND "index2"
/* A smaller section is quicker to index than to look up in the cache. */
#define MIN_CACHED_INFO_BYTES (256 << 10)

/* The block starts with this; the arrays follow in the same order. */
struct index_header {
	u64 nr_units, nr_ranges, nr_names, nr_entries, nr_slots, texts_size;
};

struct build {
	struct scanner *scanners[PARALLEL_MAX_THREADS];
	unsigned int nr_scanners;
	size_t nr_units;
	struct index_unit *units;
	enum scan_status *statuses;
};

static size_t block_size(const struct index_header *header)
{
	return sizeof(*header) + header->nr_units * sizeof(struct index_unit) +
	       header->nr_ranges * sizeof(struct function_range) +
	       (header->nr_names + 1) * sizeof(struct index_name) +
	       header->nr_entries * sizeof(struct index_entry) + header->nr_slots * sizeof(u32) +
	       header->texts_size;
}

static void attach_block(struct dwarf_index *index)
{
	const struct index_header *header = index->blob.data;

	index->nr_units = header->nr_units;
	index->nr_ranges = header->nr_ranges;
	index->nr_names = header->nr_names;
	index->nr_slots = header->nr_slots;
	index->units = (const void *)(header + 1);
	index->ranges = (const void *)(index->units + header->nr_units);
	index->names = (const void *)(index->ranges + header->nr_ranges);
	index->entries = (const void *)(index->names + header->nr_names + 1);
	index->slots = (const void *)(index->entries + header->nr_entries);
	index->texts = (const void *)(index->slots + header->nr_slots);
}

/* Attaches a block from the cache, if each number in it that leads elsewhere stays within it. */
static bool attach_cached(struct dwarf_index *index)
{
	const struct index_header *header = index->blob.data;
	bool is_bad, has_free_slot = false;

	if (index->blob.size < sizeof(*header) ||
	    (header->nr_units | header->nr_ranges | header->nr_names | header->nr_entries |
	     header->nr_slots | header->texts_size) > UINT32_MAX ||
	    block_size(header) != index->blob.size)
		return false;
	attach_block(index);
	is_bad = (header->texts_size && index->texts[header->texts_size - 1]) ||
		 index->names[index->nr_names].first_entry != header->nr_entries ||
		 (index->nr_slots & (index->nr_slots - 1));
	for (size_t i = 0; i < index->nr_ranges; i++)
		is_bad |= index->ranges[i].unit >= index->nr_units;
	for (size_t i = 0; i < index->nr_names; i++)
		is_bad |= index->names[i].text >= header->texts_size ||
			  index->names[i].first_entry >= index->names[i + 1].first_entry;
	for (size_t i = 0; i < header->nr_entries; i++)
		is_bad |= index->entries[i].unit >= index->nr_units;
	for (size_t i = 0; i < index->nr_slots; i++) {
		is_bad |= index->slots[i] > index->nr_names;
		has_free_slot |= !index->slots[i];
	}
	return !is_bad && (has_free_slot || !index->nr_slots);
}

static void scan_unit(void *ctx, unsigned int thread, size_t unit)
{
	struct build *build = ctx;

	build->statuses[unit] =
		scanner__index_unit(build->scanners[thread], unit, &build->units[unit]);
}

static void scan_split_unit(struct build *build, struct dwarf_image *image, size_t unit,
			    struct strlist *gaps)
{
	Dwarf_Die skeleton, root = { 0 };

	build->statuses[unit] = SCAN_CORRUPT;
	if (!dwarf_offdie(image->dwarf, build->units[unit].offset + build->units[unit].root,
			  &skeleton))
		return;
	if (dwarf_image__find_split(image, skeleton.cu, &root)) {
		build->statuses[unit] = scanner__index_split_unit(build->scanners[0], unit, &root);
		return;
	}
	build->statuses[unit] = SCAN_SKELETON;
	array__add(gaps, split_files__describe_missing(&image->links.files, skeleton.cu));
}

static int compare_ranges(const void *a, const void *b)
{
	const struct function_range *x = a, *y = b;

	/*
	 * Where the linker merged a function from several units, the first unit's sorts last, and
	 * wins.
	 */
	if (x->start != y->start)
		return compare(x->start, y->start);
	return compare(y->unit, x->unit) ?: compare(y->function, x->function);
}

/* Renumbers the names of all scanners as the first one has them. */
static void merge_names(struct build *build)
{
	struct name_table *all = &scanner__result(build->scanners[0])->names;

	for (unsigned int i = 1; i < build->nr_scanners; i++) {
		struct scan_result *result = scanner__result(build->scanners[i]);
		__autofree u32 *numbers = xcalloc(result->names.names.nr + 1, sizeof(*numbers));

		for (size_t j = 0; j < result->names.names.nr; j++)
			numbers[j] = name_table__add(all, result->names.names.v[j]);
		array__for_each(entry, &result->entries)
			entry->name = numbers[entry->name];
		name_table__release(&result->names);
	}
}

/* A counting sort by name. */
static void fill_entries(struct build *build, struct index_name *names, size_t nr_names,
			 struct index_entry *entries)
{
	for (unsigned int i = 0; i < build->nr_scanners; i++)
		array__for_each(entry, &scanner__result(build->scanners[i])->entries)
			names[entry->name].first_entry++;
	for (size_t i = 1; i <= nr_names; i++)
		names[i].first_entry += names[i - 1].first_entry;
	for (unsigned int i = 0; i < build->nr_scanners; i++) {
		struct scan_result *result = scanner__result(build->scanners[i]);

		for (size_t j = result->entries.nr; j--;)
			entries[--names[result->entries.v[j].name].first_entry] =
				result->entries.v[j].entry;
	}
}

static void assemble(struct build *build, struct dwarf_index *index)
{
	const struct name_table *table = &scanner__result(build->scanners[0])->names;
	struct index_header header = { .nr_units = build->nr_units };
	struct function_range *ranges;
	struct index_name *names;
	size_t text = 0;

	merge_names(build);
	header.nr_names = table->names.nr;
	header.nr_slots = table->nr_slots;
	array__for_each(name, &table->names)
		header.texts_size += name->len + 1;
	for (unsigned int i = 0; i < build->nr_scanners; i++) {
		header.nr_entries += scanner__result(build->scanners[i])->entries.nr;
		header.nr_ranges += scanner__result(build->scanners[i])->ranges.nr;
	}
	index->blob =
		(struct blob){ xcalloc_dense(1, block_size(&header)), block_size(&header), NULL };
	memcpy(index->blob.data, &header, sizeof(header));
	attach_block(index);

	memcpy((void *)index->units, build->units, build->nr_units * sizeof(*build->units));
	if (table->slots)
		memcpy((void *)index->slots, table->slots, table->nr_slots * sizeof(u32));
	names = (struct index_name *)index->names;
	for (size_t i = 0; i < table->names.nr; i++) {
		names[i].text = text;
		memcpy((char *)index->texts + text, table->names.v[i].text, table->names.v[i].len);
		text += table->names.v[i].len + 1;
	}
	fill_entries(build, names, index->nr_names, (struct index_entry *)index->entries);
	ranges = (struct function_range *)index->ranges;
	for (unsigned int i = 0; i < build->nr_scanners; i++)
		array__for_each(range, &scanner__result(build->scanners[i])->ranges)
			*ranges++ = *range;
	qsort((void *)index->ranges, index->nr_ranges, sizeof(*ranges), compare_ranges);
}

/* Returns whether the index depends on nothing but this file and its supplementary file. */
static bool build_index(struct dwarf_index *index, struct dwarf_image *image,
			const struct addr_ranges *code, struct strlist *gaps)
{
	struct raw_file *raw = &image->raw;
	struct build build = { .nr_scanners = parallel__nr_threads(raw->sections[RAW_INFO].size) };
	bool is_split = false;

	if (!raw_file__list_units(raw))
		strlist__add(gaps, "the list of units in .debug_info is corrupt");
	if (raw->alt && !raw_file__list_units(raw->alt))
		strlist__add(gaps, "the list of units in the supplementary (dwz) file is corrupt");
	build.nr_units = raw->unit_offsets.nr;
	build.units = xcalloc(build.nr_units + 1, sizeof(*build.units));
	build.statuses = xcalloc(build.nr_units + 1, sizeof(*build.statuses));
	for (unsigned int i = 0; i < build.nr_scanners; i++)
		build.scanners[i] = scanner__new(raw, code);

	parallel__run(build.nr_scanners, build.nr_units, scan_unit, &build);
	for (size_t i = 0; i < build.nr_units; i++) {
		if (build.statuses[i] == SCAN_SKELETON) {
			is_split = true;
			scan_split_unit(&build, image, i, gaps);
		}
		if (build.statuses[i] == SCAN_CORRUPT)
			array__add(gaps, xasprintf("the unit at offset %#" PRIx64 " is corrupt",
						   build.units[i].offset));
	}
	assemble(&build, index);

	for (unsigned int i = 0; i < build.nr_scanners; i++)
		scanner__delete(build.scanners[i]);
	free(build.units);
	free(build.statuses);
	return !is_split;
}

void dwarf_index__init(struct dwarf_index *index, struct dwarf_image *image,
		       const struct addr_ranges *code, struct strlist *gaps)
{
	bool use_cache = image->raw.sections[RAW_INFO].size >= MIN_CACHED_INFO_BYTES && !gaps->nr;

	if (use_cache && dwarf_cache__load(&image->key, INDEX_KIND, &index->blob)) {
		if (attach_cached(index))
			return;
		blob__release(&index->blob);
	}
	if (build_index(index, image, code, gaps) && use_cache && !gaps->nr)
		dwarf_cache__store(&image->key, INDEX_KIND, &index->blob);
}

void dwarf_index__release(struct dwarf_index *index)
{
	blob__release(&index->blob);
}

const struct index_name *dwarf_index__find(const struct dwarf_index *index, const char *key)
{
	size_t slot = name_table__hash(key, strlen(key));

	for (; index->nr_slots && index->slots[slot &= index->nr_slots - 1]; slot++) {
		const struct index_name *name = &index->names[index->slots[slot] - 1];

		if (streq(dwarf_index__text(index, name), key))
			return name;
	}
	return NULL;
}

const struct function_range *dwarf_index__function_at(const struct dwarf_index *index, u64 addr)
{
	size_t low =
		search__partition(index->ranges, index->nr_ranges, range, range->start <= addr);

	if (!low || addr - index->ranges[low - 1].start >= index->ranges[low - 1].size)
		return NULL;
	return &index->ranges[low - 1];
}
