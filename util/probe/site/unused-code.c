// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiler keeps the code of a global function even when it has inlined every call. If those
 * calls then fold to nothing, as that of an empty function does, DWARF has no trace of them. The
 * only sign is a small function that nothing in the file uses, and its count of 0 would mislead.
 */
#include "probe/site/unused-code.h"

#include "base/search.h"
#include "probe/site/ways-in.h"

#define MAX_FOLDED_BYTES 32

static bool may_have_folded(const struct binary *binary, const struct binary_site *site)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, site->addr);

	return !site->is_inlined && !site->is_doubtful && site->source && symbol &&
	       symbol->size <= MAX_FOLDED_BYTES &&
	       source_site__may_be_inlined_elsewhere(site->source);
}

static bool is_used(const struct binary *binary, const struct addr_marks *marks, u64 addr)
{
	struct code_span code = ways_in__segment(binary, addr);

	return addr - marks->first >= marks->size || addr_marks__has(marks, addr) ||
	       addr == binary->dso->file->ehdr.e_entry || !code.size ||
	       arch__may_hop_into(code, addr, addr);
}

void unused_code__doubt(struct binary_sites *sites, const struct binary *binary)
{
	__autoarray struct strlist inlined = { 0 }; /* the sites own the names */
	__autoarray ARRAY(struct binary_site *) small = { 0 };
	u64 first = UINT64_MAX, last = 0;
	struct addr_marks marks;

	array__for_each(site, &sites->list) {
		if (site->is_inlined)
			array__add(&inlined, site->function);
	}
	array__sort(&inlined, compare_strings);
	array__for_each(site, &sites->list) {
		if (strlist__find_sorted(&inlined, site->function) ||
		    !may_have_folded(binary, site))
			continue;
		array__add(&small, site);
		first = min(first, site->addr);
		last = max(last, site->addr);
	}
	if (!small.nr)
		return;
	ways_in__mark_used(binary, first, last, &marks);
	array__for_each(site, &small) {
		if (!is_used(binary, &marks, (*site)->addr))
			binary_site__doubt(
				*site,
				"nothing uses its code, and the compiler may have folded its calls away");
	}
	free(marks.bits);
}
