// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a user function's returns are caught. The kernel's return probe swaps the return address
 * for that of a trampoline, and keeps the real ones in a list that assumes one stack for each
 * thread. That kills a program that looks at the address: Go when it moves a stack, C++ and Rust
 * when they unwind one, and a few functions of the C library. It also kills one that changes stacks
 * while the call is under way, in a coroutine or a signal handler.
 *
 * Where a function runs such a risk, each of its return instructions gets an ordinary probe
 * instead, and so do those of the functions that it ends by jumping to. A hit then costs several
 * times as much, so it is not done without a reason. Each function is judged by itself.
 */
#include "probe/site/returns.h"

#include "arch/hazards.h"
#include "arch/insn.h"
#include "base/log.h"
#include "probe/site/detour.h"
#include "probe/site/exits.h"
#include "probe/site/shadow-stack.h"
#include "probe/site/uretprobe-risk.h"
#include "probe/site/ways-in.h"
#include "symbol/dynamic.h"

/* In rising order. Each says what is done if return instructions would miss some returns. */
enum risk {
	RISK_NONE,
	RISK_SLIGHT,   /* the kernel's probe is used */
	RISK_POSSIBLE, /* with a notice */
	RISK_LIKELY,   /* with a warning */
	RISK_SEEN,     /* those returns are missed, unless the kernel's probe was asked for */
	RISK_FATAL,    /* even then */
};

struct verdict {
	enum risk risk;
	/* Its samples have the fields of an ordinary probe, without the return address. */
	bool has_plain_fields;
	/*
	 * It has shared exits, where only its entry tells its calls from others, and that may fail.
	 */
	bool may_mispair;
};

struct choice {
	struct binary *binary;
	const struct binary_query *query;
	struct pieces pieces;
	bool has_several;

	/* Of the file, and of the processes that use it. */
	bool throws, traces, is_open, has_signal_stacks, has_shadow_stack;
	enum stack_switch switches;
	bool has_scanned;

	struct binary_sites *sites, *entries;
	size_t nr_moved, nr_kept;
	bool has_plain_fields;
	struct error *refusal; /* the first */
};

static void choice__release(struct choice *choice)
{
	pieces__release(&choice->pieces);
	error__delete(choice->refusal);
}

static enum stack_switch file_switches(struct choice *choice)
{
	if (!choice->has_scanned)
		choice->switches = uretprobe_risk__switches_stacks(choice->binary);
	choice->has_scanned = true;
	return choice->switches;
}

static bool is_complete(const struct exits *exits)
{
	return exits->is_known && !exits->is_partial;
}

static bool takes_entry_probe(const struct choice *choice, const struct binary_site *entry)
{
	struct insn insn;

	return detour__decode(choice->binary, entry, &insn) && !insn.no_uprobe;
}

static enum risk risk_to_address(const struct choice *choice, const struct binary_site *entry,
				 const struct exits *exits, struct reach reach)
{
	const struct symbol *symbol = symtab__function_at(choice->binary->symtab, entry->addr);
	const char *name = symbol ? symbol->name : "";

	if (choice->binary->is_go || function_name__is_fragile(name) || exits->jumps_to_fragile)
		return RISK_FATAL;
	if (is_complete(exits) && !exits->calls)
		return RISK_NONE;
	if (choice->throws || exits->calls_frameless || text__after(name, "_Z") ||
	    text__after(name, "_R"))
		return RISK_SEEN;
	if (choice->query->target->unwinds)
		return RISK_LIKELY;
	if (choice->is_open && reach.calls_back && !choice->binary->file.is_program)
		return RISK_POSSIBLE;
	return choice->traces ? RISK_SLIGHT : RISK_NONE;
}

static enum risk risk_of_switch(struct choice *choice, const struct exits *exits,
				struct reach reach)
{
	if (!reach.calls_back && !reach.loads_sp)
		return RISK_NONE;
	/* Reading all the code is worth it only where the answer changes the probes. */
	if (is_complete(exits) && exits->list.nr && (choice->is_open || reach.loads_sp))
		return RISK_POSSIBLE;
	if (file_switches(choice) == SWITCH_SEEN ||
	    target_program__switches_stacks(choice->query->target))
		return RISK_SEEN;
	return choice->is_open || reach.loads_sp || file_switches(choice) ? RISK_POSSIBLE :
									    RISK_NONE;
}

static bool may_meet_signal_stack(const struct choice *choice, const struct binary_site *entry)
{
	if (!c_library__is(choice->binary))
		return choice->has_signal_stacks;
	return (choice->has_signal_stacks || choice->is_open) &&
	       c_library__meets_signals(choice->binary, entry->addr);
}

/* Return instructions are the better choice here too, but only if they see every return. */
static bool has_slight_risk(const struct choice *choice, const struct binary_site *entry,
			    struct reach reach)
{
	/* The kernel follows 64 calls, so a deep recursion would hide other functions' returns. */
	if (reach.is_recursive && choice->has_several)
		return true;
	/*
	 * Before Linux 6.11, the kernel's probe changes the return address on one stack of the two.
	 */
	if (choice->has_shadow_stack)
		return true;
	return may_meet_signal_stack(choice, entry) || !takes_entry_probe(choice, entry);
}

static bool has_shared(const struct exits *exits)
{
	array__for_each(exit, &exits->list) {
		if (exit->is_shared)
			return true;
	}
	return false;
}

static struct verdict judge(struct choice *choice, const struct binary_site *entry,
			    const struct exits *exits)
{
	struct reach reach = { 0 };
	enum risk risk;
	bool may_mispair;

	if (!choice->binary->is_go)
		reach = reach__of(&choice->pieces, entry->addr);
	may_mispair = reach.breaks_pairs && has_shared(exits);
	risk = risk_to_address(choice, entry, exits, reach);
	if (risk >= RISK_SEEN || (risk && is_complete(exits) && exits->list.nr))
		return (struct verdict){ risk, risk >= RISK_SEEN || !exits->jumps_away,
					 may_mispair };
	risk = max(risk, risk_of_switch(choice, exits, reach));
	if (!risk && has_slight_risk(choice, entry, reach))
		risk = RISK_SLIGHT;
	return (struct verdict){ risk, false, may_mispair };
}

static void use_kernel_probe(struct choice *choice, const struct binary_site *entry, enum risk risk)
{
	const char *name = entry->function;

	if (risk >= RISK_LIKELY)
		pr_warning_about(
			"a return probe will abort the program if an exception, a panic or a switch of stacks passes through it",
			name,
			"if an exception, a panic or a switch of stacks passes through '%s', its return probe will abort the program",
			name);
	else if (risk == RISK_POSSIBLE)
		pr_notice_about(
			"a return probe will abort the program if the code that it covers throws an exception or switches stacks",
			name,
			"'%s' may call its user's code; if that throws an exception or switches stacks, the return probe will abort the program",
			name);
	if (choice->has_signal_stacks)
		target_program__note_return_probe(choice->query->target, choice->binary,
						  entry->addr);
	binary_sites__add_copy(choice->sites, entry)->ret.has_no_entry =
		!choice->query->needs_entry;
	if (choice->query->needs_entry)
		binary_sites__add_copy(choice->entries, entry);
	choice->nr_kept++;
}

/* A Go function starts anew after its stack has grown, so the probe goes past the check for that.
 */
static void add_entry(struct choice *choice, const struct binary_site *entry)
{
	struct binary_site *site = binary_sites__add_copy(choice->entries, entry);
	size_t size = 0;
	const u8 *code = binary__code(choice->binary, entry->addr, &size);

	if (choice->binary->is_go && code && !site->detour)
		site->detour = (s32)arch__go_stack_check_size(code, size);
	detour__avoid_restart(choice->binary, site);
}

static void use_exits(struct choice *choice, const struct binary_site *entry,
		      const struct exits *exits)
{
	bool needs_entry = choice->query->needs_entry || has_shared(exits);

	if (exits->has_hidden_return)
		pr_warning_about(
			"returns by an instruction that the kernel cannot probe are missed",
			entry->function,
			"'%s' has a return instruction that the kernel cannot probe; returns there are missed",
			entry->function);
	else if (exits->is_partial)
		pr_warning_about(
			"returns by way of a jump to another function are missed", entry->function,
			"'%s' may end by jumping to another function; any such returns are missed",
			entry->function);
	else if (exits->reenters)
		pr_warning_about(
			"calls that lead back to the function by tail calls count as one return",
			entry->function,
			"'%s' can lead back to itself by tail calls, and such calls count as one return",
			entry->function);
	array__for_each(exit, &exits->list) {
		struct binary_site *site =
			binary_sites__add(choice->sites, choice->binary, exit->addr);

		if (!streq(site->function, entry->function)) {
			__autofree char *label = site->label;

			site->label = xasprintf("%s (for %s)", label, entry->function);
			free(site->function);
			site->function = xstrdup(entry->function);
		}
		site->source = entry->source;
		site->at_entry = true;
		site->has_entry_regs = false;
		site->is_doubtful = entry->is_doubtful || exits->is_partial || exits->reenters;
		site->ret = (struct return_site){ .on_instruction = !exit->is_jump,
						  .is_paired = exit->is_shared,
						  .has_no_entry = !needs_entry,
						  .call_addr = entry->addr + entry->detour,
						  .lead_out = exit->lead_out };
		site->detour = -(s32)exit->lead_out.size;
		choice->nr_kept += exit->is_jump;
	}
	if (needs_entry)
		add_entry(choice, entry);
	choice->nr_moved++;
}

static struct error *explain_refusal(const struct choice *choice, const struct binary_site *entry,
				     const struct exits *exits, enum risk risk)
{
	const char *name = entry->function;

	if (is_complete(exits) || (choice->binary->is_go && exits->is_known))
		return error__new(ENOTSUP, "'%s' has no return instruction", name);
	if (choice->binary->is_go)
		return error__new(ENOTSUP, "the return instructions of '%s' cannot be found", name);
	if (risk == RISK_FATAL)
		return error__hint(
			error__new(
				ENOTSUP,
				"a return probe on '%s' would break the program, by hiding its return address",
				name),
			"probe its entry, or the line after its call");
	return error__hint(
		error__new(
			ENOTSUP,
			"'%s' has no return instruction to probe, and the kernel's return probe would abort the program if an exception, a panic or a switch of stacks passed through",
			name),
		"probe the function that it jumps to; or, to take that risk, write uretprobe/FILE:SYMBOL");
}

static void refuse(struct choice *choice, const struct binary_site *entry,
		   const struct exits *exits, enum risk risk)
{
	struct error *err = explain_refusal(choice, entry, exits, risk);

	/* Nothing is missed of a function that never returns. */
	if (choice->has_several && !is_complete(exits)) {
		pr_warning_about("left out, as no return probe would be safe", entry->function,
				 "%s; it is left out", err->message);
		strlist__add(&choice->sites->unseen, entry->function);
	}
	if (choice->refusal)
		error__delete(err);
	else
		choice->refusal = err;
}

static void doubt_pairs(struct choice *choice, const struct binary_site *entry)
{
	pr_warning_about(
		"after a longjmp, another function's returns may be counted", entry->function,
		"'%s' ends in another function, one of whose returns may be counted after a longjmp",
		entry->function);
	strlist__add(&choice->sites->unseen, entry->function);
}

/* An address in a stripped file, or a label in assembly code, need not be a function's entry. */
static bool is_past_entry(struct choice *choice, const struct binary_site *entry)
{
	struct code_span code = ways_in__segment(choice->binary, entry->addr);
	const char *obstacle = arch__return_probe_obstacle(code, entry->addr - code.addr);

	if (!obstacle && !entry->function_addr &&
	    pieces__has_frame_at(&choice->pieces, entry->addr))
		obstacle = "the function has already set up its frame there";
	if (!obstacle)
		return false;
	if (choice->has_several)
		pr_warning_about("left out, as it is not a function's entry", entry->function,
				 "%s is left out: %s", entry->label, obstacle);
	if (!choice->refusal)
		choice->refusal =
			error__hint(error__new(ENOTSUP, "%s cannot have a return probe: %s",
					       entry->label, obstacle),
				    "probe the function's first instruction");
	return true;
}

static void choose(struct choice *choice, const struct binary_site *entry)
{
	const struct binary_query *query = choice->query;
	bool can_pair =
		!choice->binary->is_go && !query->no_pairing && takes_entry_probe(choice, entry);
	struct verdict verdict;
	enum risk risk;
	EXITS(exits);

	exits__find(&exits, &choice->pieces, entry->addr, !can_pair);
	verdict = judge(choice, entry, &exits);
	risk = verdict.risk;
	/* libbpf's name asks for the kernel's probe, and gets it unless the other is as good. */
	if (risk == RISK_SEEN && query->exact_symbol)
		risk = RISK_LIKELY;
	/* The kernel's probe is not misled by a longjmp, so it is worth a risk that is not seen. */
	if (verdict.may_mispair && risk < RISK_SEEN) {
		use_kernel_probe(choice, entry, risk);
	} else if (exits.list.nr && (risk >= RISK_SEEN || (risk && is_complete(&exits)))) {
		if (verdict.may_mispair)
			doubt_pairs(choice, entry);
		use_exits(choice, entry, &exits);
		choice->has_plain_fields |= verdict.has_plain_fields;
	} else if (risk >= RISK_SEEN ||
		   (is_complete(&exits) &&
		    risk >= (choice->has_several ? RISK_POSSIBLE : RISK_LIKELY))) {
		refuse(choice, entry, &exits, risk);
	} else {
		use_kernel_probe(choice, entry, risk);
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct binary_site *a = left, *b = right;

	return compare(a->addr, b->addr) ?: compare(a->ret.call_addr, b->ret.call_addr);
}

struct error *returns__choose(struct binary *binary, const struct binary_query *query,
			      struct binary_sites *sites, struct binary_sites *entries)
{
	__cleanup(choice__release) struct choice choice = {
		.binary = binary,
		.query = query,
		.pieces.binary = binary,
		.has_several = sites->list.nr > 1,
		.sites = sites,
		.entries = entries,
	};
	BINARY_SITES(functions);

	if (!binary->is_go) {
		choice.has_shadow_stack =
			binary__shadow_stack(binary, &query->target->set->target) ==
			SHADOW_STACK_SEEN;
		choice.throws = uretprobe_risk__unwinds(binary);
		choice.traces = dynamic__imports(binary->dso->file, "backtrace");
		choice.is_open = target_program__leaves_open(query->target, binary);
		choice.has_signal_stacks = uretprobe_risk__has_signal_stacks(binary) ||
					   target_program__has_signal_stacks(query->target);
	}
	functions.list = sites->list;
	memset(&sites->list, 0, sizeof(sites->list));
	array__for_each(entry, &functions.list) {
		if (!is_past_entry(&choice, entry))
			choose(&choice, entry);
	}
	if (!sites->list.nr)
		return take_ptr(choice.refusal);
	if (choice.nr_moved)
		array__sort(&sites->list, compare_places);
	sites->is_retprobe = choice.nr_kept || !choice.has_plain_fields;
	return NULL;
}
