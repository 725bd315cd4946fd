// SPDX-License-Identifier: GPL-2.0-only
/*
 * The variants of constructors and destructors, for code without DWARF; see
 * probe/source/structor-variants.h.
 */
#include "probe/site/wrappers.h"

#include "arch/insn.h"
#include "probe/source/structor-variants.h"
#include "symbol/dynamic.h"

u64 wrappers__slot_of_jump(const struct binary *binary, struct insn insn)
{
	struct code_span stub = { .addr = insn.target };

	if (insn.reads_addr)
		return insn.flow != INSN_PLAIN ? insn.reads_addr : 0;
	stub.bytes = binary__code(binary, stub.addr, &stub.size);
	return code_span__plt_slot(stub);
}

/* The function of this file that a call or jump reaches, through the PLT or GOT if need be. */
static u64 destination(const struct binary *binary, struct insn insn)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, insn.target);
	u64 slot;

	if (symbol && symbol->addr == insn.target)
		return insn.target;
	slot = wrappers__slot_of_jump(binary, insn);
	return slot ? dynamic__slot_target(binary->dso->file, slot) : 0;
}

static bool calls_variant(const struct binary *binary, const struct symbol *symbol,
			  u64 variant_addr)
{
	struct insn_walk walk = { .code.addr = symbol->addr };
	struct insn insn;

	walk.code.bytes = binary__code(binary, symbol->addr, &walk.code.size);
	walk.code.size = min(walk.code.size, (size_t)symbol->size);
	while (insn_walk__next(&walk, &insn)) {
		if ((insn.flow == INSN_CALL || insn.flow == INSN_JUMP) &&
		    destination(binary, insn) == variant_addr)
			return true;
	}
	return false;
}

static bool passes_work_on(const struct binary *binary, const struct binary_sites *sites,
			   const struct binary_site *site)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, site->addr);

	if (site->source || !symbol || !text__after(symbol->name, "_Z") ||
	    !(strstr(symbol->name, "D0Ev") || strstr(symbol->name, "D1Ev") ||
	      strstr(symbol->name, "C1")))
		return false;
	array__for_each(other, &sites->list) {
		const struct symbol *its;

		if (other == site || !streq(other->function, site->function))
			continue;
		its = symtab__function_at(binary->symtab, other->addr);
		if (!other->is_inlined && its &&
		    structor_variant__is_higher(symbol->name, its->name) &&
		    calls_variant(binary, symbol, its->addr))
			return true;
	}
	return false;
}

/* clang replaces a destructor that adds nothing with that of the base class, but keeps D0. */
static bool is_lone_deleter(const struct binary *binary, const struct binary_sites *sites,
			    const struct binary_site *site)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, site->addr);

	if (site->is_inlined || !site->source || !symbol || !text__after(symbol->name, "_Z") ||
	    !text__ends_with(symbol->name, "D0Ev"))
		return false;
	array__for_each(other, &sites->list) {
		if (other != site && streq(other->function, site->function))
			return false;
	}
	return true;
}

void wrappers__drop(struct binary_sites *sites, const struct binary *binary)
{
	__autofree bool *drop = xcalloc(sites->list.nr, sizeof(*drop));
	size_t kept = 0;

	for (size_t i = 0; i < sites->list.nr; i++)
		drop[i] = passes_work_on(binary, sites, &sites->list.v[i]);
	for (size_t i = 0; i < sites->list.nr; i++) {
		if (drop[i])
			binary_site__release(&sites->list.v[i]);
		else
			sites->list.v[kept++] = sites->list.v[i];
	}
	sites->list.nr = kept;
	array__for_each(site, &sites->list) {
		if (is_lone_deleter(binary, sites, site))
			binary_site__doubt(site,
					   "only the variant for 'delete' has code of its own");
	}
}
