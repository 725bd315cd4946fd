// SPDX-License-Identifier: GPL-2.0-only
/*
 * A BPF object's BTF has only the types that its maps, globals and prototypes use. Its DWARF has
 * those of local variables too. BPF relocations keep their addends in place, and all that matter
 * here are against the start of a section, so the DWARF can be read without applying them.
 */
#include "probe/types/object-types.h"

#include "base/near.h"
#include "probe/types/dwarf-btf.h"

#define MAX_NESTING 32

struct object_type_search {
	const char *name;
	struct near_names *near;
	Dwarf_Die found;
	bool is_ambiguous;
};

static void consider(struct object_type_search *search, Dwarf_Die *die, int tag)
{
	struct type type = tag == DW_TAG_typedef ? type__of(die) : (struct type){ *die, tag, 0 };

	if (type.tag != DW_TAG_structure_type || dwarf_hasattr(&type.die, DW_AT_declaration) ||
	    !*die__name(die))
		return;
	near_names__offer(search->near, die__name(die));
	if (!streq(die__name(die), search->name))
		return;
	search->is_ambiguous |= search->found.addr && search->found.addr != type.die.addr;
	search->found = type.die;
}

static void search_scope(struct object_type_search *search, Dwarf_Die *scope, int depth)
{
	if (depth == MAX_NESTING)
		return;
	die__for_each_child(child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_structure_type || tag == DW_TAG_typedef)
			consider(search, &child, tag);
		if (tag == DW_TAG_structure_type || tag == DW_TAG_subprogram ||
		    tag == DW_TAG_lexical_block)
			search_scope(search, &child, depth + 1);
	}
}

static struct error *find_struct(struct debuginfo *info, struct object_type_search *search,
				 struct btf *btf, u32 *id)
{
	Dwarf *dwarf = info->image.dwarf;
	Dwarf_Die root;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &root, NULL) == 0;) {
		if (root.addr)
			search_scope(search, &root, 0);
	}
	if (search->is_ambiguous)
		return error__new(EINVAL, "the object has several structs called '%s'",
				  search->name);
	if (!search->found.addr)
		return NULL;
	/* A C struct's members are complete, so no other unit is ever consulted. */
	return dwarf_btf__add_to_print(info, &search->found, btf, id);
}

struct error *object_types__find_struct(char *bytes, size_t size, const char *name,
					struct near_names *near, struct btf *btf, u32 *id)
{
	struct object_type_search search = { .name = name, .near = near };
	__cleanup(debuginfo__deletep) struct debuginfo *info = debuginfo__open_types(bytes, size);

	*id = 0;
	if (!info)
		return error__new(ENODATA, "the object has no DWARF");
	return find_struct(info, &search, btf, id);
}
