// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel inserts a uprobe wherever it is told, even inside an instruction, and silently skips
 * one on an instruction that it cannot handle. So each site is checked here first.
 */
#include "probe/site/site-check.h"

#include <inttypes.h>

#include "arch/hazards.h"
#include "arch/insn.h"
#include "arch/jumps.h"
#include "base/log.h"
#include "base/search.h"
#include "dwarf/names.h"
#include "probe/site/detour.h"
#include "probe/site/landing-pads.h"
#include "probe/site/pieces.h"
#include "probe/site/shadow-stack.h"
#include "probe/site/ways-in.h"

static struct error *check_boundary(const struct binary *binary, const struct binary_site *site)
{
	u64 offset = site->addr - site->function_addr, at = 0;
	size_t size = 0;
	const u8 *code =
		site->function_addr ? binary__code(binary, site->function_addr, &size) : NULL;
	struct insn insn = { 0 };

	for (; code && at < offset; at += insn.size) {
		if (!arch__decode_insn(code + at, size - at, site->function_addr + at, &insn))
			return error__new(
				EILSEQ,
				"the code before %s cannot be decoded, so it may be inside an instruction",
				site->label);
	}
	if (!code || at == offset)
		return NULL;
	return error__hint(error__new(EILSEQ, "%s is inside an instruction", site->label),
			   "instructions start at offsets %" PRIu64 " and %" PRIu64, at - insn.size,
			   at);
}

/* What the sites of one point share. */
struct check {
	const struct binary *binary;
	const struct probe_target *target;
	struct pieces pieces;
	struct landing_pads pads;
	enum shadow_stack shadow_stack;
	bool knows_shadow_stack; /* it is looked for at the first site that is on a call */
};

static void check__release(struct check *check)
{
	pieces__release(&check->pieces);
	landing_pads__release(&check->pads);
}

static const char *call_obstacle(struct check *check, const struct binary_site *site)
{
	if (!check->knows_shadow_stack)
		check->shadow_stack = binary__shadow_stack(check->binary, check->target);
	check->knows_shadow_stack = true;
	if (check->shadow_stack == SHADOW_STACK_SEEN)
		return "it is a call instruction, and a uprobe there kills a process that has a shadow stack, as the target does";
	if (check->shadow_stack == SHADOW_STACK_POSSIBLE)
		pr_warning_about(
			"a uprobe on a call instruction kills any process that turns on a shadow stack",
			site->function,
			"%s is a call instruction, and a uprobe there kills any process that turns on a shadow stack",
			site->label);
	return NULL;
}

static const char *user_obstacle(struct check *check, const struct binary_site *site, char **text)
{
	const struct binary *binary = check->binary;
	struct code_span code = ways_in__segment(binary, site->addr);
	struct insn insn;

	if (!code.bytes)
		return "it is not in the file's code";
	if (!site->function_addr && binary__is_in_plt(binary, site->addr))
		return "it is in a PLT stub; probe the function in its own library";
	if (site->is_by_number ? pieces__is_data(&check->pieces, site->addr) :
				 symtab__is_data(binary->symtab, site->addr))
		return "it is data among the code, which a breakpoint would change";
	if (!detour__decode(binary, site, &insn))
		return "there is no valid instruction there";
	if (insn.no_uprobe)
		return *text = xasprintf("the kernel cannot put a uprobe on %s", insn.no_uprobe);
	if (arch__is_in_exclusive(code, site->addr + site->detour - code.addr))
		return "it is between an exclusive load and its store, which a probe would make fail for ever";
	if (landing_pads__forbid(&check->pads, &check->pieces, site))
		return LANDING_PADS_OBSTACLE;
	return insn.flow == INSN_CALL ? call_obstacle(check, site) : NULL;
}

/* Code that ran once at start-up, and has been freed. */
static bool is_init_code(const struct binary *binary, u64 addr)
{
	u64 unused;

	if (binary->kind == BINARY_KERNEL)
		return binary->text_end && (addr < binary->text_start || addr >= binary->text_end);
	return binary->kernel && binary->kernel->text.addr &&
	       !binary__runtime_addr(binary, addr, &unused);
}

static const char *kernel_obstacle(const struct binary *binary, const struct binary_site *site,
				   char **text)
{
	struct running_kernel *kernel = binary->kernel;
	size_t size = 0;
	const u8 *code = binary__code(binary, site->addr, &size);
	struct insn insn;
	u64 addr;

	if (code && arch__decode_insn(code, size, site->addr, &insn)) {
		if (insn.flow == INSN_TRAP)
			return "the kernel cannot put a kprobe on the trap of a BUG or WARN";
		if (insn.no_kprobe)
			return *text = xasprintf("the kernel cannot put a kprobe on %s",
						 insn.no_kprobe);
	}
	if (!kernel || !binary__runtime_addr(binary, site->addr, &addr))
		return NULL;
	if (!kernel->read_blacklist)
		kprobe_blacklist__read(&kernel->blacklist);
	kernel->read_blacklist = true;
	return kprobe_blacklist__has(&kernel->blacklist, addr) ?
		       "it is on the kernel's kprobe blacklist" :
		       NULL;
}

/* An optimised loop, or a call of itself made into one, can start at the first instruction. */
static bool entry_is_in_loop(const struct binary *binary, const struct binary_site *site)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, site->addr);
	size_t size = 0;
	const u8 *code = binary__code(binary, site->addr, &size);
	struct insn insn;

	/* In Go, the jump is that after the stack has grown, and the probe is past its target. */
	if (!code || !symbol || symbol->addr != site->addr || (binary->is_go && site->detour))
		return false;
	size = min(size, (size_t)symbol->size);
	if (!arch__may_jump_to(code, size, site->addr, site->addr))
		return false;
	for (size_t at = 0;
	     at < size && arch__decode_insn(code + at, size - at, site->addr + at, &insn);
	     at += insn.size) {
		if (insn.target == site->addr && insn.flow != INSN_CALL)
			return true;
	}
	return false;
}

static void doubt_loops(const struct binary *binary, struct binary_sites *sites)
{
	array__for_each(site, &sites->list) {
		if (site->is_inlined || !entry_is_in_loop(binary, site))
			continue;
		site->is_doubtful = true;
		pr_warning_about(
			"a jump back to the first instruction makes one call several hits",
			site->function,
			"'%s' jumps back to its first instruction, so one call can be several hits",
			site->function);
	}
}

/* Finds the name of a function whose code is that of SITE too. */
static const char *find_twin(struct binary *binary, const struct binary_site *site)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, site->function_addr);

	if (site->is_inlined || site->ret.is_paired || !site->source || !site->source->scope ||
	    !symbol || symbol->addr != site->function_addr)
		return NULL;
	/* That is the last of the symbols at its address. */
	for (size_t i = symbol - binary->symtab->symbols.v + 1; i--;) {
		symbol = &binary->symtab->symbols.v[i];
		if (symbol->addr != site->function_addr)
			break;
		if (symbol->kind == SYMBOL_FUNCTION &&
		    source_site__is_merged(binary->debuginfo, site->source, symbol->name,
					   symbol->is_global))
			return symbol->name;
	}
	return NULL;
}

static void doubt_twins(struct binary *binary, struct binary_sites *sites)
{
	array__for_each(site, &sites->list) {
		const char *twin = find_twin(binary, site);

		if (!twin)
			continue;
		site->is_doubtful = true;
		pr_warning_about(
			"identical functions share their code, so the hits of all are counted",
			site->function,
			"%s shares its code with '%s', which is identical: the hits of both are counted",
			site->label, twin);
	}
}

/* The sites that cannot be probed. Each has an item in both lists. */
struct refusals {
	struct strlist functions, messages;
};

static void refusals__release(struct refusals *refusals)
{
	strlist__release(&refusals->functions);
	strlist__release(&refusals->messages);
}

/* SITES are those that are left. Under a glob or a list, the other functions' counts are still
 * whole. */
static void report_refusals(const struct point_spec *point, struct refusals *refusals,
			    struct binary_sites *sites)
{
	bool has_several =
		point->items.nr || (point->function && source_name__is_glob(point->function));
	struct strlist *functions = &refusals->functions;

	for (size_t i = 0; i < functions->nr; i++)
		pr_warning_about("some sites cannot be probed", functions->v[i], "%s",
				 refusals->messages.v[i]);
	pr_warning("'%s' misses the hits at %zu of its %zu sites", point->text, functions->nr,
		   functions->nr + sites->list.nr);
	array__for_each(function, functions)
		strlist__add(&sites->unseen, *function);
	array__for_each(site, &sites->list)
		site->is_doubtful |= !has_several;
}

struct error *site_check__run(struct binary *binary, const struct point_spec *point,
			      struct binary_set *set, struct binary_sites *sites)
{
	__cleanup(refusals__release) struct refusals refusals = { 0 };
	__cleanup(check__release) struct check check = { .binary = binary,
							 .target = &set->target,
							 .pads = { .set = set, .binary = binary },
							 .pieces.binary = binary };
	bool is_user = binary->kind == BINARY_USER;
	size_t kept = 0;

	array__for_each(site, &sites->list) {
		if (site->is_by_number)
			TRY(check_boundary(binary, site));
	}
	array__for_each(site, &sites->list) {
		__autofree char *text = NULL;
		const char *obstacle = is_user ? user_obstacle(&check, site, &text) :
						 kernel_obstacle(binary, site, &text);

		if (!is_user && is_init_code(binary, site->addr)) {
			pr_debug("leaving out %s, which is start-up code", site->label);
		} else if (obstacle) {
			strlist__add(&refusals.functions, site->function);
			array__add(&refusals.messages,
				   xasprintf("%s cannot be probed: %s", site->label, obstacle));
		} else {
			sites->list.v[kept++] = *site;
			continue;
		}
		binary_site__release(site);
	}
	sites->list.nr = kept;

	if (!kept && !refusals.messages.nr)
		return error__new(ENOTSUP,
				  "'%s' is start-up code, which the kernel frees once it has run",
				  point->text);
	if (!kept)
		return error__new(ENOTSUP, "%s", refusals.messages.v[0]);
	if (refusals.messages.nr)
		report_refusals(point, &refusals, sites);
	if (is_user && point_spec__is_function(point))
		doubt_loops(binary, sites);
	doubt_twins(binary, sites);
	return NULL;
}
