// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/ifunc.h"

#include "arch/insn.h"
#include "base/log.h"
#include "base/text.h"
#include "symbol/dynamic.h"

#define MAX_RESOLVER_SIZE 8192

struct resolver_scan {
	const struct binary *binary;
	struct addr_list *targets;
};

bool addr_list__has(const struct addr_list *list, u64 addr)
{
	array__for_each(item, list) {
		if (*item == addr)
			return true;
	}
	return false;
}

static void consider(struct resolver_scan *scan, u64 addr)
{
	const struct elf_file *file = scan->binary->dso->file;
	const struct symbol *symbol = symtab__function_at(scan->binary->symtab, addr);
	u64 off;

	if (!addr || !elf_file__addr_to_off(file, addr, &off) ||
	    !binary__is_code(scan->binary, addr))
		return;
	if ((!symbol || !symbol->size || symbol->addr == addr) &&
	    !addr_list__has(scan->targets, addr))
		array__add(scan->targets, addr);
}

/* Adds to CALLEES, unless that is NULL, the functions that it calls or ends in. */
static void scan_function(struct resolver_scan *scan, const struct symbol *function,
			  struct addr_list *callees)
{
	const struct elf_file *file = scan->binary->dso->file;
	struct insn_walk walk = { .code.addr = function->addr };
	struct code_span *code = &walk.code;
	struct insn insn;

	code->bytes = binary__code(scan->binary, function->addr, &code->size);
	code->size = min(code->size, (size_t)function->size);
	code->size = min(code->size, (size_t)MAX_RESOLVER_SIZE);
	while (insn_walk__next(&walk, &insn)) {
		/* In code that can move, a plain constant is no address. */
		if (insn.takes_addr && (insn.is_relative || file->ehdr.e_type == ET_EXEC))
			consider(scan, insn.takes_addr);
		if (insn.reads_addr && insn.flow == INSN_PLAIN)
			consider(scan, dynamic__slot_target(file, insn.reads_addr));
		if (callees && insn.target && insn.target - function->addr >= code->size &&
		    !addr_list__has(callees, insn.target))
			array__add(callees, insn.target);
	}
}

static void scan_resolver(struct resolver_scan *scan, const struct symbol *resolver)
{
	__autoarray struct addr_list callees = { 0 };

	scan_function(scan, resolver, &callees);
	array__for_each(addr, &callees) {
		const struct symbol *callee = symtab__function_at(scan->binary->symtab, *addr);

		if (callee && callee->addr == *addr)
			scan_function(scan, callee, NULL);
	}
}

/* The code of glibc 2.41's resolvers shows only their fallback, which no call reaches. */
static bool picks_vdso(const struct binary *binary, const struct symbol *resolver)
{
	array__for_each(alias, &binary->symtab->symbols) {
		if (alias->addr == resolver->addr &&
		    (streq(alias->name, "time") || streq(alias->name, "gettimeofday")))
			return true;
	}
	return false;
}

struct error *ifunc__find_targets(const struct binary *binary, const struct symbol *resolver,
				  struct addr_list *targets)
{
	struct resolver_scan scan = { .binary = binary, .targets = targets };

	if (picks_vdso(binary, resolver))
		return error__new(
			ENOTSUP,
			"calls of '%s' go straight to the kernel's vDSO, which cannot be probed",
			resolver->name);
	scan_resolver(&scan, resolver);
	if (!targets->nr)
		return error__hint(
			error__new(
				ENOTSUP,
				"'%s' is an IFUNC, and its resolver does not show which functions it picks from",
				resolver->name),
			"probe those functions by their own names");
	return NULL;
}

/* An IFUNC of the file, under the best of its names. */
struct ifunc_targets {
	const struct symbol *resolver;
	struct addr_list targets;
};

DEFINE_ARRAY(ifuncs, struct ifunc_targets);

static void list_ifuncs(const struct binary *binary, struct ifuncs *ifuncs)
{
	array__for_each(symbol, &binary->symtab->symbols) {
		if (symbol->kind != SYMBOL_IFUNC)
			continue;
		if (!ifuncs->nr || ifuncs->v[ifuncs->nr - 1].resolver->addr != symbol->addr)
			scan_resolver(
				&(struct resolver_scan){ binary, &array__push(ifuncs)->targets },
				symbol);
		/* Of aliases, the last has the best name. */
		ifuncs->v[ifuncs->nr - 1].resolver = symbol;
	}
}

static void find_sharers(const struct ifuncs *ifuncs, const struct ifunc_targets *ifunc,
			 struct addr_list *shared)
{
	const char *name = ifunc->resolver->name;
	STRBUF(names);

	array__for_each(other, ifuncs) {
		size_t nr_before = shared->nr;

		array__for_each(addr, &other->targets) {
			if (other != ifunc && addr_list__has(&ifunc->targets, *addr))
				array__add(shared, *addr);
		}
		if (shared->nr > nr_before)
			strbuf__add_item(&names, ", ", other->resolver->name);
	}
	if (names.len)
		pr_warning_about(
			"an IFUNC shares its code with others, whose calls are counted too", name,
			"'%s' shares its code with %s, whose calls are counted too", name,
			names.data);
}

void ifunc__find_shared(const struct binary *binary, const struct addr_list *resolvers,
			struct addr_list *shared)
{
	__autoarray struct ifuncs ifuncs = { 0 };

	if (resolvers->nr)
		list_ifuncs(binary, &ifuncs);
	array__for_each(ifunc, &ifuncs) {
		if (addr_list__has(resolvers, ifunc->resolver->addr))
			find_sharers(&ifuncs, ifunc, shared);
	}
	array__for_each(ifunc, &ifuncs)
		array__release(&ifunc->targets);
}
