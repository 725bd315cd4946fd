// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a user function's returns are caught. The kernel's return probe swaps the return address
 * for that of a trampoline, which kills a program that looks at it: Go when it moves a stack, C++
 * and Rust when they unwind one, and a few functions of the C library. For those, each return
 * instruction gets an ordinary probe instead. That is complete only if the function never leaves by
 * a jump, and a hit costs several times as much, so it is not done without a reason.
 */
#include <fnmatch.h>

#include "arch/insn.h"
#include "base/log.h"
#include "probe/find-symbol.h"
#include "probe/ifunc.h"
#include "probe/place.h"
#include "probe/unwinding.h"
#include "symbol/dynamic.h"

/* A function and its cold pieces. */
#define MAX_PIECES 16

/* These use their own return address, or have none. */
static const char *const fragile_functions[] = {
	"setjmp",
	"_setjmp",
	"*sigsetjmp",
	"getcontext",
	"swapcontext",
	"dlopen",
	"dlmopen",
	"dlsym",
	"dlvsym",
	"backtrace",
	"_Unwind_RaiseException",
	"_Unwind_Resume*",
	"_Unwind_ForcedUnwind",
	"_Unwind_Backtrace",
	"_start",
	"_dl_runtime_*",
	"mcount",
	"__fentry__",
	"__restore_rt",
};

struct exits {
	struct addr_list returns;
	bool is_known;         /* all of its code was decoded */
	bool jumps_away;       /* a tail call */
	bool jumps_unknown;    /* a tail call, or only a switch */
	bool jumps_to_fragile; /* and so hands its own return address on to it */
	bool calls;
	const char *jumps_to; /* the name of one such function; or NULL */
};

static void exits__release(struct exits *exits)
{
	array__release(&exits->returns);
}

static bool is_fragile_name(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(fragile_functions); i++) {
		if (fnmatch(fragile_functions[i], name, 0) == 0)
			return true;
	}
	return false;
}

static bool leads_to_fragile(const struct binary *binary, struct insn insn)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, insn.target);
	u64 slot;

	if (symbol && symbol->addr == insn.target)
		return is_fragile_name(symbol->name);
	slot = place__slot_of_jump(binary, insn);
	return slot && is_fragile_name(dynamic__slot_name(binary->dso->file, slot));
}

static void note_jump(const struct binary *binary, u64 target, struct addr_list *pieces,
		      struct exits *exits)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, target);

	if (!target)
		exits->jumps_unknown = true;
	else if (symbol && addr_list__has(pieces, symbol->addr))
		return;
	else if (symbol && symbol_name__clone_kind(symbol->name, NULL) == CLONE_COLD &&
		 pieces->nr < MAX_PIECES)
		array__add(pieces, symbol->addr);
	else
		exits->jumps_away = true;
	if (exits->jumps_away && symbol && symbol->addr == target && !exits->jumps_to)
		exits->jumps_to = symbol->name;
}

static void find_exits(const struct binary *binary, const struct place *entry, struct exits *exits)
{
	__autoarray struct addr_list pieces = { 0 };
	struct insn insn;

	array__add(&pieces, entry->function_addr);
	for (size_t i = 0; i < pieces.nr; i++) {
		const struct symbol *piece = symtab__function_at(binary->symtab, pieces.v[i]);
		size_t size = 0;
		const u8 *code = binary__code(binary, pieces.v[i], &size);

		if (!code || !piece || piece->addr != pieces.v[i] || !piece->size ||
		    piece->size > size)
			return;
		for (size_t at = 0; at < piece->size; at += insn.size) {
			if (!arch__decode_insn(code + at, size - at, piece->addr + at, &insn))
				return;
			exits->calls |= insn.flow == INSN_CALL;
			if (insn.flow == INSN_RETURN)
				array__add(&exits->returns, piece->addr + at);
			if (insn.flow != INSN_JUMP && insn.flow != INSN_BRANCH)
				continue;
			note_jump(binary, insn.target, &pieces, exits);
			exits->jumps_to_fragile |= leads_to_fragile(binary, insn);
		}
	}
	exits->is_known = true;
}

static bool is_complete(const struct exits *exits)
{
	return exits->is_known && !exits->jumps_away && !exits->jumps_unknown;
}

static bool is_fragile(const struct binary *binary, const struct place *entry)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, entry->addr);

	return symbol && is_fragile_name(symbol->name);
}

static bool can_be_unwound(const struct binary *binary, const struct place *entry,
			   const struct exits *exits, bool file_throws)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, entry->addr);

	if (is_complete(exits) && !exits->calls)
		return false;
	return file_throws ||
	       (symbol && (text__after(symbol->name, "_Z") || text__after(symbol->name, "_R")));
}

/* Of the kernel's return probe on ENTRY, which could not be avoided. */
static void warn_of_risk(const struct binary *binary, const struct place *entry, bool is_likely)
{
	__cleanup(exits__release) struct exits exits = { 0 };
	STRBUF(remedy);

	find_exits(binary, entry, &exits);
	if (exits.jumps_to && !exits.returns.nr)
		strbuf__addf(&remedy, "; try '%s', which it jumps to", exits.jumps_to);
	if (is_likely)
		pr_warning(
			"if an exception, a panic or a switch of stacks passes through '%s', its return probe will abort the program%s",
			entry->function, strbuf__str(&remedy));
	else
		pr_notice(
			"'%s' may call its user's code; if that throws an exception, the return probe will abort the program%s",
			entry->function, strbuf__str(&remedy));
}

static struct error *use_return_instructions(struct binary *binary, struct places *places,
					     struct places *entries)
{
	entries->list = places->list;
	memset(&places->list, 0, sizeof(places->list));
	places->is_retprobe = false;
	array__for_each(entry, &entries->list) {
		__cleanup(exits__release) struct exits exits = { 0 };

		find_exits(binary, entry, &exits);
		if (!exits.is_known)
			return error__new(ENOTSUP,
					  "the return instructions of '%s' cannot be found",
					  entry->function);
		/* In Go, such a jump is always a switch. */
		if (exits.jumps_away || (exits.jumps_unknown && !binary->is_go))
			pr_warning(
				"'%s' may end by jumping to another function; any such returns are missed",
				entry->function);
		array__for_each(addr, &exits.returns) {
			struct place *place = places__add(places, binary, *addr);

			place->source = entry->source;
			place->at_entry = true;
			place->has_entry_regs = false;
		}
	}
	if (!places->list.nr)
		return error__new(ENOTSUP, "'%s' has no return instruction",
				  entries->list.v->function);
	return NULL;
}

struct error *places__choose_returns(struct binary *binary, const struct place_query *query,
				     struct places *places, struct places *entries)
{
	const struct place *fragile = NULL, *unwound = NULL, *passed = NULL, *exposed = NULL;
	bool file_throws, is_open, all_complete = true, all_known = true, any_returns = false,
				   traced = false;
	bool file_traces = dynamic__imports(binary->dso->file, "backtrace");

	if (binary->is_go && query->needs_entry)
		return error__hint(
			error__new(
				ENOTSUP,
				"in Go, a return probe can read neither parameters nor $duration"),
			"Go moves its stacks, so a return cannot be paired with its call");
	PLACES(unused);
	entries = query->needs_entry ? entries : &unused;
	if (binary->is_go)
		return use_return_instructions(binary, places, entries);
	file_throws = binary__unwinds(binary);
	is_open = target_program__leaves_open(query->target, binary);
	array__for_each(entry, &places->list) {
		__cleanup(exits__release) struct exits exits = { 0 };

		find_exits(binary, entry, &exits);
		if (is_fragile(binary, entry) || exits.jumps_to_fragile)
			fragile = entry;
		if (can_be_unwound(binary, entry, &exits, file_throws))
			unwound = entry;
		if (query->target->unwinds && can_be_unwound(binary, entry, &exits, true))
			passed = entry;
		if (is_open && !exposed && binary__may_call_back(binary, entry->function_addr))
			exposed = entry;
		if (file_traces && exits.calls)
			traced = true;
		all_complete &= is_complete(&exits);
		all_known &= exits.is_known;
		any_returns |= exits.returns.nr > 0;
	}
	/* libbpf's name asks for the kernel's probe, and gets it unless the other is as good. */
	if (((fragile || unwound || passed || traced || (exposed && any_returns)) &&
	     all_complete) ||
	    (all_known && any_returns && (fragile || (unwound && !query->exact_symbol))))
		return use_return_instructions(binary, places, entries);
	if (fragile)
		return error__hint(
			error__new(
				ENOTSUP,
				"a return probe on '%s' would break the program, by hiding its return address",
				fragile->function),
			"probe its entry, or the line after its call");
	if (unwound && !query->exact_symbol)
		return error__hint(
			error__new(
				ENOTSUP,
				"'%s' has no return instruction to probe, and the kernel's return probe would abort the program if an exception or a panic passed through",
				unwound->function),
			"probe the function that it jumps to; or, to take that risk, write uretprobe/FILE:SYMBOL");
	if (unwound || passed || exposed)
		warn_of_risk(binary, unwound ?: passed ?: exposed, unwound || passed);
	array__for_each(entry, &places->list)
		target_program__note_return_probe(query->target, binary, entry->function_addr);
	return NULL;
}
