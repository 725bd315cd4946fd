// SPDX-License-Identifier: GPL-2.0-only
/*
 * A profile asks about a few addresses in each of many files. So this does not build the index,
 * which reads every unit and opens every .dwo file. It lists the ranges of the units, and the
 * functions of a unit only once an address has fallen in it.
 */
#include "dwarf/inlines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/log.h"
#include "base/search.h"
#include "dwarf/debuginfo.h"
#include "symbol/elf-limits.h"

#define MAX_NESTING 256

struct die_range {
	u64 start, end;
	Dwarf_Die die;
	struct range_list *functions; /* of a unit, once an address has fallen in it */
};

DEFINE_ARRAY(range_list, struct die_range);

struct inlines {
	struct debuginfo *info;
	struct range_list units; /* clang writes no .debug_aranges */
	ARRAY(struct range_list *) lists;
	bool lacks_split;
	u64 ranges_left;
};

static void give_up(struct inlines *inlines)
{
	pr_warning("inlined frames of '%s' are left out: its DWARF is past the limits",
		   inlines->info->path);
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

struct inlines *inlines__open(struct dso *dso)
{
	struct elf_file *file = dso__dwarf_file(dso);
	__cleanup(error__deletep) struct error *err = NULL;
	struct debuginfo *info = NULL;
	struct inlines *inlines;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (file)
		err = debuginfo__open(&(struct debuginfo_source){ dso, .use = DWARF_FOR_NAMES },
				      &info);
	if (err && err->code != ENODATA)
		pr_warning("inlined frames are left out: %s", err->message);
	if (!info)
		return NULL;
	inlines = xzalloc(sizeof(*inlines));
	inlines->info = info;
	inlines->ranges_left =
		DWARF_FREE_RANGES + min(file->size, elf_limits__max_content(file->fd));
	while (inlines->ranges_left &&
	       dwarf_get_units(info->image.dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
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
	debuginfo__delete(inlines->info);
	free(inlines);
}

/* Whether a function can be defined within a DIE that has this tag. */
static bool holds_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

/* If UNIT is a skeleton, replaces it by the root of its split unit. */
static void follow_skeleton(struct inlines *inlines, Dwarf_Die *unit)
{
	struct dwarf_image *image = &inlines->info->image;
	Dwarf_Die split;
	u8 type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return;
	if (dwarf_image__find_split(image, unit->cu, &split)) {
		*unit = split;
	} else if (!inlines->lacks_split) {
		__autofree char *missing =
			split_files__describe_missing(&image->links.files, unit->cu);

		inlines->lacks_split = true;
		pr_warning("inlined frames of '%s' may be left out: %s", inlines->info->path,
			   missing);
	}
}

/* dwarf_getfuncs() would recurse as deep as the DIEs nest, and run out of stack. */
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

/* Moves DIE to its child that holds ADDR. */
static bool descend(Dwarf_Die *die, u64 addr)
{
	for (int status = dwarf_child(die, die); status == 0; status = dwarf_siblingof(die, die)) {
		if (die__covers(die, addr))
			return true;
	}
	return false;
}

void inlines__find(struct inlines *inlines, u64 elf_vaddr, struct strlist *names)
{
	struct die_range *unit = array__search(&inlines->units, &elf_vaddr, compare_to_range),
			 *function;
	Dwarf_Die die;

	if (!unit || !inlines->ranges_left)
		return;
	if (!unit->functions->cap) {
		array__push(unit->functions);
		follow_skeleton(inlines, &unit->die);
		add_functions(inlines, unit);
		array__sort(unit->functions, compare_ranges);
	}
	function = array__search(unit->functions, &elf_vaddr, compare_to_range);
	if (!function)
		return;
	die = function->die;
	for (int depth = 0; depth < MAX_NESTING && descend(&die, elf_vaddr); depth++) {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			strlist__add(names,
				     die__string(&die, DW_AT_linkage_name) ?: die__name(&die));
	}
}
