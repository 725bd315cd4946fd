// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/inlines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/log.h"
#include "dwarf/links.h"
#include "symbol/debug-file.h"
#include "symbol/elf-limits.h"

#define MAX_NESTING 256

struct die_range {
	u64 start, end;
	Dwarf_Die die;
	struct range_list *functions; /* of a unit, once an address has fallen in it */
};

DEFINE_ARRAY(range_list, struct die_range);

struct inlines {
	Dwarf *dwarf, *common;
	struct elf_file *common_file;
	struct range_list units; /* clang writes no .debug_aranges */
	ARRAY(struct range_list *) lists;
	Elf *elf;
	struct split_files split_files;
	const char *path;
	bool lacks_split;
	u64 ranges_left;
};

static void give_up(struct inlines *inlines)
{
	pr_warning("inlined frames of '%s' are left out: its DWARF is past the limits",
		   inlines->path);
	inlines->ranges_left = 0;
}

static void add_ranges(struct inlines *inlines, struct range_list *list, Dwarf_Die *die,
		       struct range_list *functions)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     inlines->ranges_left && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (!--inlines->ranges_left)
			give_up(inlines);
		if (start && start < end)
			array__add(list, (struct die_range){ start, end, *die, functions });
	}
}

static int compare_ranges(const void *a, const void *b)
{
	return compare(((const struct die_range *)a)->start, ((const struct die_range *)b)->start);
}

static int compare_to_range(const void *key, const void *element)
{
	const struct die_range *range = element;
	u64 addr = *(const u64 *)key;

	return addr < range->start ? -1 : addr >= range->end;
}

static struct die_range *find_range(const struct range_list *list, u64 addr)
{
	return list->nr ? bsearch(&addr, list->v, list->nr, sizeof(*list->v), compare_to_range) :
			  NULL;
}

static void open_common(struct inlines *inlines, struct dso *dso)
{
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(inlines->dwarf, &name, &bytes);
	struct build_id id = { .size = size };

	if (size > 0 && size <= BUILD_ID_MAX) {
		memcpy(id.bytes, bytes, size);
		inlines->common_file =
			debug_file__find_common(dso__dwarf_file(dso), name, &id, dso->root);
	}
	if (inlines->common_file)
		inlines->common = dwarf_begin_elf(inlines->common_file->elf, DWARF_C_READ, NULL);
	if (inlines->common)
		dwarf_links__set_common(inlines->common, NULL);
	dwarf_links__set_common(inlines->dwarf, inlines->common);
}

struct inlines *inlines__open(struct dso *dso)
{
	struct elf_file *file = dso__dwarf_file(dso);
	Elf *elf = NULL;
	Dwarf *dwarf = file ? dwarf_links__begin(file->fd, &elf) : NULL;
	struct inlines *inlines;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!dwarf) {
		elf_end(elf);
		return NULL;
	}
	inlines = xzalloc(sizeof(*inlines));
	inlines->dwarf = dwarf;
	inlines->path = file->path;
	inlines->elf = elf;
	inlines->split_files = (struct split_files){ .root = dso->root,
						     .dwarf_fd = file->fd,
						     .program = dso->file };
	inlines->ranges_left =
		DWARF_FREE_RANGES + min(file->size, elf_limits__max_content(file->fd));
	open_common(inlines, dso);
	while (inlines->ranges_left &&
	       dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		struct range_list *functions = xzalloc(sizeof(*functions));

		array__add(&inlines->lists, functions);
		if (inlines->lists.nr > DWARF_MAX_UNITS)
			give_up(inlines);
		if (die.addr)
			add_ranges(inlines, &inlines->units, &die, functions);
	}
	array__sort(&inlines->units, compare_ranges);
	return inlines;
}

void inlines__delete(struct inlines *inlines)
{
	if (!inlines)
		return;
	array__for_each(list, &inlines->lists) {
		array__release(*list);
		free(*list);
	}
	array__release(&inlines->lists);
	array__release(&inlines->units);
	dwarf_end(inlines->dwarf);
	dwarf_end(inlines->common);
	elf_end(inlines->elf);
	split_files__release(&inlines->split_files);
	elf_file__delete(inlines->common_file);
	free(inlines);
}

/* Whether a function can be defined within an entry that has this tag. */
static bool holds_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

/* Moves UNIT to its entries in a .dwo file, if it is only a skeleton. */
static void follow_skeleton(struct inlines *inlines, Dwarf_Die *unit)
{
	Dwarf_Die split;
	u8 type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return;
	if (dwarf_links__find_split(unit->cu, &inlines->split_files, &split)) {
		*unit = split;
	} else if (!inlines->lacks_split) {
		__autofree char *missing =
			split_files__describe_missing(&inlines->split_files, unit->cu);

		inlines->lacks_split = true;
		pr_warning("inlined frames of '%s' may be left out: %s", inlines->path, missing);
	}
}

/* dwarf_getfuncs() would recurse as deep as the entries nest, and run out of stack. */
static void add_functions(struct inlines *inlines, struct die_range *unit)
{
	Dwarf_Die path[MAX_NESTING], *die = path;

	if (dwarf_child(&unit->die, die) != 0)
		return;
	while (inlines->ranges_left) {
		const void *last = die->addr;
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram)
			add_ranges(inlines, unit->functions, die, NULL);
		if (holds_functions(tag) && dwarf_child(die, die + 1) == 0) {
			if (++die == path + MAX_NESTING - 1)
				give_up(inlines);
			continue;
		}
		while (dwarf_siblingof(die, die) != 0 || die->addr <= last) {
			if (die == path)
				return;
			die--;
		}
	}
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	const char *linked = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attr));

	return linked ?: dwarf_diename(die) ?: "";
}

/* Moves DIE to its child that holds ADDR. */
static bool descend(Dwarf_Die *die, u64 addr)
{
	for (int status = dwarf_child(die, die); status == 0; status = dwarf_siblingof(die, die)) {
		if (dwarf_haspc(die, addr) > 0)
			return true;
	}
	return false;
}

void inlines__find(struct inlines *inlines, u64 elf_vaddr, struct strlist *names)
{
	struct die_range *unit = find_range(&inlines->units, elf_vaddr), *function;
	Dwarf_Die die;

	if (!unit || !inlines->ranges_left)
		return;
	if (!unit->functions->cap) {
		array__push(unit->functions);
		follow_skeleton(inlines, &unit->die);
		add_functions(inlines, unit);
		array__sort(unit->functions, compare_ranges);
	}
	function = find_range(unit->functions, elf_vaddr);
	if (!function)
		return;
	die = function->die;
	for (int depth = 0; depth < MAX_NESTING && descend(&die, elf_vaddr); depth++) {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			strlist__add(names, name_of(&die));
	}
}
