// SPDX-License-Identifier: GPL-2.0-only
#include "probe/source/callees.h"

#include "dwarf/names.h"
#include "dwarf/producer.h"

#define MAX_CHECKER_BYTES 1024

/* The function of this file that INSN jumps to or calls, through the PLT too; or NULL. */
static const struct symbol *find_callee(struct debuginfo *info, struct insn insn)
{
	const char *name = debuginfo__callee_of(info, insn);
	struct symtab *symtab;

	if (!*name)
		return NULL;
	symtab = dso__symtab(info->source.dso);
	if (*debuginfo__symbol_at(info, insn.target))
		return symtab__function_at(symtab, insn.target);
	array__for_each(symbol, &symtab->symbols) {
		if (symbol->kind == SYMBOL_FUNCTION && streq(symbol->name, name))
			return symbol;
	}
	return NULL;
}

/* DEPTH is the number of functions that may be entered on the way, the target included. */
static bool leads_to(struct debuginfo *info, struct addr_range range, u64 target, int depth)
{
	struct insn_walk walk = debuginfo__walk(info, range.start, range.end - range.start);
	struct insn insn;

	if (!walk.code.bytes)
		return true;
	while (insn_walk__next(&walk, &insn)) {
		u64 next = range.start + walk.next;
		const struct symbol *callee;

		/* In a module, it may be a call that is still to be relocated. */
		if (insn.target == target ||
		    (info->is_relocatable && insn.target == next &&
		     DEBUGINFO_REL_SECTION(next) != DEBUGINFO_REL_SECTION(target)))
			return true;
		callee = depth && !info->source.is_kernel ? find_callee(info, insn) : NULL;
		if (!callee)
			continue;
		if (callee->addr == target ||
		    (depth > 1 && callee->size <= MAX_CHECKER_BYTES &&
		     leads_to(info,
			      (struct addr_range){ callee->addr, callee->addr + callee->size },
			      target, depth - 1)))
			return true;
	}
	return walk.next < walk.code.size;
}

static bool die_leads_to(struct debuginfo *info, Dwarf_Die *die, u64 target, int depth)
{
	__autoarray struct addr_ranges ranges = { 0 };

	die__ranges(die, &ranges);
	array__for_each(range, &ranges) {
		if (leads_to(info, *range, target, depth))
			return true;
	}
	return false;
}

bool callees__include(struct debuginfo *info, Dwarf_Die *die, u64 target)
{
	return die_leads_to(info, die, target, 0);
}

static bool are_declared_together(struct debuginfo *info, Dwarf_Die *a, Dwarf_Die *b)
{
	__autofree char *a_path = NULL;
	__autofree char *b_path = NULL;

	if (die__number(a, DW_AT_decl_line, 0) != die__number(b, DW_AT_decl_line, 0))
		return false;
	a_path = debuginfo__path(info, a, DW_AT_decl_file);
	b_path = debuginfo__path(info, b, DW_AT_decl_file);
	return !a_path || !b_path || streq(basename(a_path), basename(b_path));
}

bool instance__is_wrapper(struct debuginfo *info, const struct site_query *query,
			  struct instance *instance)
{
	Dwarf_Die *die = &instance->die;
	bool is_fortified = die__flag(die, DW_AT_artificial) && !die__linkage_name(die);
	struct instance real;

	if ((die__language(die) != LANGUAGE_C && !is_fortified) ||
	    !die__flag(die, DW_AT_external) || source_name__is_glob(query->function ?: ""))
		return false;
	for (size_t i = 0; i < query->nr_entries; i++) {
		/* Else the call is that of a part, or of itself. */
		if (debuginfo__function_at(info, query->entries[i], &real) &&
		    are_declared_together(info, &real.die, die))
			continue;
		if (die_leads_to(info, die, query->entries[i],
				 die__flag(die, DW_AT_artificial) ? 2 : 1))
			return true;
	}
	return false;
}
