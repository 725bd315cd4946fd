// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/landing-pads.h"

#include "arch/emulated.h"
#include "arch/landing-pads.h"
#include "base/search.h"
#include "probe/site/uretprobe-risk.h"
#include "probe/site/ways-in.h"
#include "symbol/dynamic.h"

/* How many probes in a row are followed from an entry. */
#define MAX_CHAIN 8

static bool is_guarded(const struct elf_file *file)
{
	size_t size = 0;
	const u8 *notes = elf_file__section_data(file, ".note.gnu.property", &size);

	return notes && arch__notes_guard_code(notes, size);
}

/* Go's functions are called only by Go. Any process of a machine may have guarded code. */
static bool is_at_risk(struct landing_pads *pads)
{
	if (pads->is_known)
		return pads->is_at_risk;
	pads->is_known = true;
	if (pads->binary->is_go || is_guarded(pads->binary->dso->file))
		return false;
	pads->is_at_risk = pads->set->target.is_machine;
	array__for_each(file, &binary_set__target_files(pads->set)->all)
		pads->is_at_risk |= is_guarded((*file)->elf);
	return pads->is_at_risk;
}

/* The C library calls another file's function only if some file hands it the address. */
static bool may_call_export(const struct elf_file *file, const struct strlist *names)
{
	if (names->nr && is_guarded(file) && !c_library__has_path(file->path))
		return true;
	array__for_each(name, names) {
		if (dynamic__takes_address(file, *name) ||
		    (is_guarded(file) && dynamic__imports(file, *name)))
			return true;
	}
	return false;
}

/* Whether guarded code may reach the function at ENTRY by an indirect call. */
static bool has_guarded_caller(struct landing_pads *pads, u64 entry)
{
	struct code_span code = ways_in__segment(pads->binary, entry);
	const struct symbol *symbol = symtab__function_at(pads->binary->symtab, entry);
	STRLIST(names);

	if (!is_at_risk(pads) || (symbol && symbol->size && symbol->addr != entry))
		return false;
	if (entry - pads->taken.first >= pads->taken.size) {
		free(pads->taken.bits);
		ways_in__mark_taken(pads->binary, code.addr, code.addr + code.size, &pads->taken);
	}
	if (addr_marks__has(&pads->taken, entry))
		return true;
	dynamic__list_exports_at(pads->binary->dso->file, &entry, 1, &names);
	if (names.nr && pads->set->target.is_machine)
		return true;
	array__for_each(file, &binary_set__target_files(pads->set)->all) {
		if (may_call_export((*file)->elf, &names))
			return true;
	}
	return false;
}

/* Fills NEXT with what can follow the instruction at ADDR. False if the kernel steps it. */
static bool decode_emulated(const struct binary *binary, u64 addr, struct insn *insn, u64 next[2])
{
	size_t size = 0;
	const u8 *code = binary__code(binary, addr, &size);

	if (!code || !arch__is_emulated(code, size) || !arch__decode_insn(code, size, addr, insn))
		return false;
	next[0] = insn->target;
	next[1] = insn->flow == INSN_PLAIN || insn->flow == INSN_BRANCH ? addr + insn->size : 0;
	return true;
}

bool landing_pads__forbid(struct landing_pads *pads, struct pieces *pieces,
			  const struct binary_site *site)
{
	u64 addr = site->addr + site->detour, entry = site->ret.call_addr, next[2];
	struct insn insn;

	if (!arch__checks_landing_pads() || !decode_emulated(pads->binary, addr, &insn, next) ||
	    insn.flow != INSN_RETURN || !is_at_risk(pads))
		return false;
	if (has_guarded_caller(pads, addr) || pieces__is_switch_case(pieces, addr))
		return true;
	return entry && !site->ret.has_no_entry &&
	       decode_emulated(pads->binary, entry, &insn, next) &&
	       (next[0] == addr || next[1] == addr) && has_guarded_caller(pads, entry);
}

void landing_pads__release(struct landing_pads *pads)
{
	free(pads->taken.bits);
}

/* The probe on a return that the probe at ADDR leads to by probes alone; or NULL. */
static const struct probe_site *find_return(const struct emulated_sites *sites, u64 addr, int depth)
{
	size_t at = array__partition(sites, site, (*site)->addr < addr);
	struct insn insn;
	u64 next[2];

	if (at == sites->nr || sites->v[at]->addr != addr || depth == MAX_CHAIN ||
	    !decode_emulated(sites->v[at]->file->binary, addr, &insn, next))
		return NULL;
	if (insn.flow == INSN_RETURN)
		return sites->v[at];
	return find_return(sites, next[0], depth + 1) ?: find_return(sites, next[1], depth + 1);
}

struct error *emulated_sites__check(const struct emulated_sites *sites, struct binary_set *set)
{
	__cleanup(landing_pads__release) struct landing_pads pads = { .set = set };

	if (!sites->nr || !arch__checks_landing_pads())
		return NULL;
	pads.binary = sites->v[0]->file->binary;
	array__for_each(site, sites) {
		const struct probe_site *first = *site, *last = find_return(sites, first->addr, 0);

		if (last && last->addr != first->addr && has_guarded_caller(&pads, first->addr))
			return error__hint(
				error__new(ENOTSUP, "%s cannot be probed together with %s: %s",
					   last->label, first->label, LANDING_PADS_OBSTACLE),
				"or leave out one of the two");
	}
	return NULL;
}
