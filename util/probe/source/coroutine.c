// SPDX-License-Identifier: GPL-2.0-only
/*
 * A C++ coroutine is compiled into a ramp, which the source calls, and further functions that
 * resume and destroy it. DWARF gives all of them the coroutine's name. Their symbols tell them
 * apart; an inlined one has none, and is known by the variables that the compiler made for it.
 */
#include "probe/source/coroutine.h"

bool coroutine__is_resumption_symbol(const char *symbol)
{
	/* In Go, such a name is an ordinary method. */
	return text__after(symbol, "_Z") &&
	       (strstr(symbol, ".resume") || strstr(symbol, ".destroy") ||
		strstr(symbol, ".cleanup") || strstr(symbol, ".actor"));
}

static bool has_child(Dwarf_Die *function, const char *name)
{
	Dwarf_Die origin = die__origin(function);

	die__for_each_child(child, &origin) {
		if (streq(die__name(&child), name))
			return true;
	}
	return false;
}

static bool is_called_by_handle(struct instance *instance)
{
	Dwarf_Die caller = instance__caller(instance);
	STRBUF(scope);

	die__add_qualifiers(&caller, &scope);
	return strstr(strbuf__str(&scope), "coroutine_handle");
}

bool coroutine__is_resumption(struct debuginfo *info, struct instance *instance)
{
	if (die__language(&instance->die) != LANGUAGE_CXX)
		return false;
	if (!instance__is_inlined(instance))
		return coroutine__is_resumption_symbol(
			debuginfo__symbol_of(info, debuginfo__entry_addr(info, &instance->die)));
	if (die__flag(&instance->die, DW_AT_artificial) && has_child(&instance->die, "frame_ptr"))
		return true;
	/* clang gives the ramp these too. */
	return (has_child(&instance->die, "__coro_frame") ||
		has_child(&instance->die, "__promise")) &&
	       is_called_by_handle(instance);
}
