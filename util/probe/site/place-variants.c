// SPDX-License-Identifier: GPL-2.0-only
/* The variants of constructors and destructors, for code without DWARF; see
 * probe/source/structor-variants.h. */
#include "probe/site/place-variants.h"

#include "arch/insn.h"
#include "probe/source/structor-variants.h"
#include "symbol/dynamic.h"

/* A PLT entry is an indirect jump, perhaps after a landing pad. */
#define MAX_STUB_INSNS 2

u64 place__slot_of_jump(const struct binary *binary, struct insn insn)
{
	u64 addr = insn.target;

	for (int i = 0; i < MAX_STUB_INSNS && !insn.reads_addr; i++, addr += insn.size) {
		size_t size = 0;
		const u8 *code = binary__code(binary, addr, &size);

		if (!code || !arch__decode_insn(code, size, addr, &insn))
			return 0;
	}
	return insn.flow != INSN_PLAIN ? insn.reads_addr : 0;
}

/* The function of this file that a call or jump reaches, through the PLT or GOT if need be. */
static u64 destination(const struct binary *binary, struct insn insn)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, insn.target);
	u64 slot;

	if (symbol && symbol->addr == insn.target)
		return insn.target;
	slot = place__slot_of_jump(binary, insn);
	return slot ? dynamic__slot_target(binary->dso->file, slot) : 0;
}

static bool calls_variant(const struct binary *binary, const struct symbol *symbol,
			  u64 variant_addr)
{
	size_t size = 0;
	const u8 *code = binary__code(binary, symbol->addr, &size);
	struct insn insn;

	size = min(size, (size_t)symbol->size);
	for (size_t at = 0;
	     at < size && arch__decode_insn(code + at, size - at, symbol->addr + at, &insn);
	     at += insn.size) {
		if ((insn.flow == INSN_CALL || insn.flow == INSN_JUMP) &&
		    destination(binary, insn) == variant_addr)
			return true;
	}
	return false;
}

static bool passes_work_on(const struct binary *binary, const struct places *places,
			   const struct place *place)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, place->addr);

	if (place->source || !symbol || !text__after(symbol->name, "_Z") ||
	    !(strstr(symbol->name, "D0Ev") || strstr(symbol->name, "D1Ev") ||
	      strstr(symbol->name, "C1")))
		return false;
	array__for_each(other, &places->list) {
		const struct symbol *its;

		if (other == place || !streq(other->function, place->function))
			continue;
		its = symtab__function_at(binary->symtab, other->addr);
		if (!other->is_inlined && its &&
		    symbol_name__is_higher_variant(symbol->name, its->name) &&
		    calls_variant(binary, symbol, its->addr))
			return true;
	}
	return false;
}

/* clang replaces a destructor that adds nothing with that of the base class, but keeps D0. */
static bool is_lone_deleter(const struct binary *binary, const struct places *places,
			    const struct place *place)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, place->addr);

	if (place->is_inlined || !place->source || !symbol || !text__after(symbol->name, "_Z") ||
	    !text__ends_with(symbol->name, "D0Ev"))
		return false;
	array__for_each(other, &places->list) {
		if (other != place && streq(other->function, place->function))
			return false;
	}
	return true;
}

void places__drop_wrappers(struct places *places, const struct binary *binary)
{
	__autofree bool *drop = xcalloc(places->list.nr, sizeof(*drop));
	size_t kept = 0;

	for (size_t i = 0; i < places->list.nr; i++)
		drop[i] = passes_work_on(binary, places, &places->list.v[i]);
	for (size_t i = 0; i < places->list.nr; i++) {
		if (drop[i])
			place__release(&places->list.v[i]);
		else
			places->list.v[kept++] = places->list.v[i];
	}
	places->list.nr = kept;
	array__for_each(place, &places->list) {
		if (is_lone_deleter(binary, places, place))
			place__doubt(place, "only the variant for 'delete' has code of its own");
	}
}
