// SPDX-License-Identifier: GPL-2.0-only
#include "probe/var/declared.h"

static bool is_declaration(Dwarf_Die *die, const char *name)
{
	return dwarf_tag(die) == DW_TAG_variable && dwarf_hasattr(die, DW_AT_declaration) &&
	       streq(die__name(die), name) && die__flag(die, DW_AT_external) &&
	       dwarf_hasattr(die, DW_AT_type) &&
	       streq(die__string(die, DW_AT_linkage_name) ?: name, name);
}

static bool find_among(Dwarf_Die *parent, const char *name, Dwarf_Die *variable)
{
	die__for_each_child(child, parent) {
		if (is_declaration(&child, name)) {
			*variable = child;
			return true;
		}
	}
	return false;
}

bool declared__find_in_unit(const struct site_scope *scope, const char *name, Dwarf_Die *variable)
{
	Dwarf_Die function = scope->instance.die, root;

	function = die__origin(&function);
	return find_among(&function, name, variable) ||
	       (dwarf_diecu(&function, &root, NULL, NULL) && find_among(&root, name, variable));
}

bool declared__find_anywhere(struct debuginfo *info, const char *name, Dwarf_Die *variable)
{
	Dwarf_Die root;

	for (size_t unit = 0; unit < debuginfo__index(info)->nr_units; unit++)
		if (debuginfo__full_unit(info, unit, &root) && find_among(&root, name, variable))
			return true;
	return false;
}

u64 declared__addr(const struct debuginfo *info, const char *name)
{
	return info->source.object_addr ? info->source.object_addr(info->source.ctx, name) : 0;
}
