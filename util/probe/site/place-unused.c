// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiler keeps the code of a global function even when it has inlined every call. If those
 * calls then fold to nothing, as that of an empty function does, DWARF has no trace of them. The
 * only sign is a small function that nothing in the file uses, and its count of 0 would mislead.
 */
#include "probe/site/place-unused.h"

#include "base/search.h"
#include "probe/site/ways-in.h"

#define MAX_FOLDED_BYTES 32

static bool may_have_folded(const struct binary *binary, const struct place *place)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, place->addr);

	return !place->is_inlined && !place->is_doubtful && place->source && symbol &&
	       symbol->size <= MAX_FOLDED_BYTES &&
	       source_site__may_be_inlined_elsewhere(place->source);
}

static bool is_used(const struct binary *binary, const struct addr_marks *marks, u64 addr)
{
	struct code_span code = binary__segment(binary, addr);

	return addr - marks->first >= marks->size || addr_marks__has(marks, addr) ||
	       addr == binary->dso->file->ehdr.e_entry || !code.size ||
	       arch__may_hop_into(code, addr, addr);
}

void places__doubt_unused(struct places *places, const struct binary *binary)
{
	__autoarray struct strlist inlined = { 0 }; /* the places own the names */
	__autoarray ARRAY(struct place *) small = { 0 };
	u64 first = UINT64_MAX, last = 0;
	struct addr_marks marks;

	array__for_each(place, &places->list) {
		if (place->is_inlined)
			array__add(&inlined, place->function);
	}
	array__sort(&inlined, compare_strings);
	array__for_each(place, &places->list) {
		if (strlist__find_sorted(&inlined, place->function) ||
		    !may_have_folded(binary, place))
			continue;
		array__add(&small, place);
		first = min(first, place->addr);
		last = max(last, place->addr);
	}
	if (!small.nr)
		return;
	binary__mark_used_addrs(binary, first, last, &marks);
	array__for_each(place, &small) {
		if (!is_used(binary, &marks, (*place)->addr))
			place__doubt(
				*place,
				"nothing uses its code, and the compiler may have folded its calls away");
	}
	free(marks.bits);
}
