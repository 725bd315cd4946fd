// SPDX-License-Identifier: GPL-2.0-only
/*
 * At a function's entry and at its return instructions, the calling convention says where the
 * return address is. Elsewhere the call frame information (CFI) does. What is there may be the
 * trampoline of a return probe, ours or another tool's, and the kernel then has the real address.
 */
#include "probe/expr/caller.h"

#include <dwarf.h>

#include "arch/abi.h"
#include "arch/signature.h"
#include "probe/expr/kernel-member.h"
#include "symbol/dynamic.h"

#define PAGE_BITS 0xfff
#define NEVER_CALLED "nothing calls that function"

/* It is in the register `reg` or, if that is NO_REG, at the CFA + `offset`. */
struct return_rule {
	struct cfa_rule cfa;
	int reg;
	s64 offset;
};

static struct return_rule rule_at_entry(void)
{
	s64 offset = arch__entry_cfa_offset();

	return (struct return_rule){ { .reg = arch__sp_reg(), .offset = offset },
				     arch__link_reg(),
				     -offset };
}

/* Returns why there is none; or NULL. */
static const char *rule_of_frame(Dwarf_Frame *frame, struct return_rule *rule)
{
	static const char unusual[] = "its call frame information has an unusual form";
	int column = dwarf_frame_info(frame, NULL, NULL, NULL);
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (column < 0 || dwarf_frame_register(frame, column, room, &ops, &nr) ||
	    !cfa_rule__of_frame(frame, &rule->cfa) || arch__reg_offset(rule->cfa.reg) < 0)
		return unusual;
	if (!nr && ops)
		return NEVER_CALLED;
	rule->reg = NO_REG;
	rule->offset = 0;
	if (!nr)
		rule->reg = arch__link_reg();
	else if (nr == 1 && ops->atom == DW_OP_regx && arch__reg_offset(ops->number) >= 0)
		rule->reg = (int)ops->number;
	if (rule->reg != NO_REG)
		return NULL;
	if (!nr || nr > 2 || ops->atom != DW_OP_call_frame_cfa ||
	    (nr == 2 && ops[1].atom != DW_OP_plus_uconst))
		return unusual;
	rule->offset = nr == 2 ? (s64)ops[1].number : 0;
	return NULL;
}

/* Its CFI may say so only from the second instruction on. */
static bool is_program_start(const struct binary *binary, u64 addr)
{
	return binary->kind == BINARY_USER && addr == binary->dso->file->ehdr.e_entry &&
	       dynamic__is_program(binary->dso->file);
}

static const char *find_rule(const struct expr_site *at, struct return_rule *rule)
{
	const struct binary_site *site = at->site;
	/* Some symbols, such as "_start" and "f.cold", are never called, and the CFI knows. */
	__autofree Dwarf_Frame *frame =
		at->at_return ? NULL : binary__eh_frame_at(at->binary, site->addr);

	if (is_program_start(at->binary, site->addr))
		return NEVER_CALLED;
	if (!frame && site->at_entry && !strstr(site->function, ".cold")) {
		*rule = rule_at_entry();
		return NULL;
	}
	if (!frame && binary__debuginfo(at->binary))
		frame = debuginfo__frame_at(binary__debuginfo(at->binary), site->addr);
	if (frame)
		return rule_of_frame(frame, rule);
	return at->binary->kind == BINARY_USER ?
		       "that is not a function's entry, and there is no call frame information for it" :
		       "that is not a function's entry, and there is no DWARF to say where its frame is";
}

/* Pushes the CFA, less what it returns. */
static s64 add_cfa(struct fetch *fetch, const struct cfa_rule *rule, bool is_user)
{
	fetch__add(fetch, FETCH_REG, (s64)rule->reg);
	if (!rule->is_indirect)
		return rule->offset;
	fetch__add_read(fetch, is_user, rule->offset, sizeof(u64));
	return 0;
}

/* Pushes whether the top is the trampoline of uretprobes, which starts the task's uprobe page. */
static struct error *add_user_test(struct fetch *fetch)
{
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add_with(fetch, FETCH_AND, PAGE_BITS);
	fetch__add(fetch, FETCH_THEN, 0);
	fetch__add(fetch, FETCH_CONST, 0);
	fetch__add(fetch, FETCH_ELSE, 0);
	TRY(fetch__add_task_member(fetch, "mm", sizeof(u64)));
	TRY(fetch__add_member(fetch, "mm_struct", "uprobes_state.xol_area", sizeof(u64)));
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add(fetch, FETCH_THEN, 0);
	fetch__add(fetch, FETCH_PICK, 0);
	TRY(fetch__add_member(fetch, "xol_area", "vaddr", sizeof(u64)));
	fetch__add(fetch, FETCH_ELSE, 0);
	fetch__add(fetch, FETCH_CONST, 0);
	fetch__add(fetch, FETCH_END, 0);
	fetch__drop_second(fetch);
	fetch__add(fetch, FETCH_PICK, 1);
	fetch__add(fetch, FETCH_EQ, 0);
	fetch__add(fetch, FETCH_END, 0);
	return NULL;
}

static struct error *find_trampolines(const struct expr_site *at, struct return_trampolines *found)
{
	struct binary *kernel;

	TRY(binary_set__get(at->binaries, NULL, NULL, &kernel));
	if (kernel->trampolines.are_known) {
		*found = kernel->trampolines;
		return NULL;
	}
	array__for_each(symbol, &kernel->symtab->symbols) {
		bool is_graph = streq(symbol->name, "return_to_handler");

		if ((is_graph || streq(symbol->name, "arch_rethook_trampoline") ||
		     streq(symbol->name, "__kretprobe_trampoline")) &&
		    !binary__runtime_addr(kernel, symbol->addr,
					  is_graph ? &found->of_graph : &found->of_probes))
			return error__new(EPERM, "the kernel hides its addresses");
	}
	found->are_known = true;
	kernel->trampolines = *found;
	return NULL;
}

/* In the kernel, a signature may also take the bits above those that it has in user space. */
static void strip_signature(struct fetch *fetch, bool is_user)
{
	u64 bits = arch__signature_bits();

	if (bits)
		fetch__add_with(fetch, is_user ? FETCH_AND : FETCH_OR,
				(s64)(is_user ? ~bits : bits | -bits));
}

static struct error *add_real_address(struct fetch *fetch, const struct return_rule *rule,
				      bool is_user, u64 kernel_trampoline)
{
	if (rule->reg != NO_REG)
		fetch__add(fetch, FETCH_REG, rule->reg);
	else
		fetch__add_read(fetch, is_user, add_cfa(fetch, &rule->cfa, is_user) + rule->offset,
				sizeof(u64));
	strip_signature(fetch, is_user);
	if (is_user) {
		TRY(add_user_test(fetch));
	} else {
		fetch__add(fetch, FETCH_PICK, 0);
		fetch__add_with(fetch, FETCH_EQ, (s64)kernel_trampoline);
	}
	fetch__add(fetch, FETCH_THEN, 0);
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add(fetch, FETCH_HIDDEN_RETURN,
		   add_cfa(fetch, &rule->cfa, is_user) - arch__entry_cfa_offset());
	fetch__add(fetch, FETCH_ELSE, 0);
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add(fetch, FETCH_END, 0);
	fetch__drop_second(fetch);
	return NULL;
}

struct error *expr_site__fetch_caller(const struct expr_site *at, struct fetch *fetch)
{
	bool is_user = at->binary->kind == BINARY_USER;
	struct return_trampolines trampolines = { 0 };
	struct return_rule rule;
	const char *obstacle;

	/* Like a return address, this follows a byte of the code that makes the call. */
	if (at->site->is_inlined) {
		fetch__add(fetch, FETCH_SITE_ADDR, 1);
		return NULL;
	}
	if (!is_user)
		TRY(find_trampolines(at, &trampolines));
	if (at->at_return && !at->site->ret.on_instruction) {
		fetch__add(fetch, FETCH_REG, arch__ip_reg());
	} else if ((obstacle = find_rule(at, &rule))) {
		fetch__set_missing(fetch, "%s", obstacle);
	} else {
		TRY(add_real_address(fetch, &rule, is_user, trampolines.of_probes));
	}
	/* The function graph tracer has hidden it. */
	if (trampolines.of_graph)
		fetch__add_check(fetch, FETCH_NE, (s64)trampolines.of_graph);
	return NULL;
}
