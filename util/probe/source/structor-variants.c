// SPDX-License-Identifier: GPL-2.0-only
/*
 * Of variants that are inlined in one another, the outermost counts. If the innermost then calls a
 * real one, that counts in place of them all.
 */
#include "probe/source/structor-variants.h"

#include <ctype.h>

bool structor_variant__is_higher(const char *name, const char *other)
{
	size_t at = 0;

	while (name[at] && name[at] == other[at])
		at++;
	return at && strchr("CD", name[at - 1]) && isdigit((u8)name[at]) &&
	       isdigit((u8)other[at]) && name[at] < other[at] &&
	       streq(name + at + 1, other + at + 1);
}

static const char *symbol_of(Dwarf_Die *die)
{
	return die__linkage_name(die) ?: "";
}

/* Turns DIE to the higher variant that is inlined in it, if there is one. */
static bool enter_higher(Dwarf_Die *die)
{
	DIE_WALK(walk, die);

	die_walk__for_each(child, &walk) {
		walk.skip_children = dwarf_tag(child) != DW_TAG_lexical_block;
		if (dwarf_tag(child) == DW_TAG_inlined_subroutine &&
		    structor_variant__is_higher(symbol_of(die), symbol_of(child))) {
			*die = *child;
			return true;
		}
	}
	return false;
}

static bool calls_higher(struct debuginfo *info, Dwarf_Die *die, const char *symbol)
{
	__autoarray struct addr_ranges ranges = { 0 };
	struct insn insn;

	die__ranges(die, &ranges);
	array__for_each(range, &ranges) {
		struct insn_walk walk =
			debuginfo__walk(info, range->start, range->end - range->start);

		while (insn_walk__next(&walk, &insn)) {
			if (structor_variant__is_higher(symbol, debuginfo__callee_of(info, insn)))
				return true;
		}
	}
	return false;
}

bool structor_variant__is_spare(struct debuginfo *info, struct instance *instance)
{
	Dwarf_Die inner = instance->die, caller;
	const char *symbol = symbol_of(&inner);

	if (!text__after(symbol, "_Z") ||
	    (!strstr(symbol, "C1") && !strstr(symbol, "C2") && *die__name(&inner) != '~'))
		return false;
	if (instance__is_inlined(instance)) {
		caller = instance__caller(instance);
		if (structor_variant__is_higher(symbol_of(&caller), symbol))
			return true;
	}
	while (enter_higher(&inner))
		;
	return calls_higher(info, &inner, symbol_of(&inner));
}
