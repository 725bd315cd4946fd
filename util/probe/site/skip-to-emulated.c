// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves probes from the entries of user functions to instructions that the kernel emulates. The
 * code in between must run straight through, and nothing else may lead into it; the fetches, which
 * were made for the entry, must give the same values.
 */
#include "probe/site/skip-to-emulated.h"

#include "arch/emulated.h"
#include "arch/hazards.h"
#include "arch/regs.h"
#include "probe/site/landing-pads.h"
#include "probe/site/shadow-stack.h"
#include "probe/site/ways-in.h"

/* Sites with different fetches can need events of their own, which a large glob cannot afford. */
#define MAX_REWRITTEN_SITES 32

/* A user site of the run. */
struct movable_site {
	const struct probe_move *move;
	struct probe_site *site;
};

/* Sites at one address, which move together or not at all. */
struct party {
	const struct movable_site *spots;
	size_t nr;
	struct lead_in lead_in;
};

static int compare_files(const struct movable_site *a, const struct movable_site *b)
{
	const struct stat *x = &a->site->file->st, *y = &b->site->file->st;

	return compare(x->st_dev, y->st_dev) ?: compare(x->st_ino, y->st_ino);
}

static int compare_spots(const void *left, const void *right)
{
	const struct movable_site *a = left, *b = right;

	return compare_files(a, b) ?: compare(a->site->addr, b->site->addr);
}

/* The register that now has what REG had at the entry, unchanged if possible; or -1. */
static int find_value(const struct lead_in *lead_in, s64 reg)
{
	int found = -1;

	if (reg < 0 || reg >= ARCH_NR_GENERAL_REGS)
		return -1;
	if (!regmask__has(lead_in->changed_regs, reg))
		return (int)reg;
	for (int i = 0; i < ARCH_NR_GENERAL_REGS; i++) {
		if (lead_in->regs[i].origin == reg && (found < 0 || !lead_in->regs[i].offset))
			found = i;
	}
	return found;
}

/* An offset can be taken up only by a read: otherwise tracefs could no longer express the value. */
static bool move_fetch(const struct lead_in *lead_in, bool may_rewrite, struct fetch *fetch)
{
	array__for_each(op, &fetch->ops) {
		bool is_read =
			op + 1 < fetch->ops.v + fetch->ops.nr &&
			(op[1].code == FETCH_READ_USER || op[1].code == FETCH_HIDDEN_RETURN) &&
			op[1].value == (s32)op[1].value;
		s64 offset;
		int reg;

		if (op->code == FETCH_SITE_ADDR)
			op->value = (s64)((u64)op->value - lead_in->size);
		if (op->code != FETCH_REG)
			continue;
		reg = find_value(lead_in, op->value);
		if (reg < 0)
			return false;
		offset = lead_in->regs[reg].offset;
		if ((!may_rewrite && (offset || reg != op->value)) ||
		    (offset && (!is_read || offset != (s16)offset)))
			return false;
		op->value = reg;
		if (offset)
			op[1].value -= offset;
	}
	return true;
}

static bool may_rewrite(const struct movable_site *spot)
{
	return spot->move->event->sites.nr <= MAX_REWRITTEN_SITES;
}

static bool keeps_values(const struct movable_site *spot, const struct lead_in *lead_in)
{
	if (spot->move->kept_regs & lead_in->changed_regs)
		return false;
	for (size_t i = 0; i < spot->move->event->args.nr; i++) {
		__cleanup(fetch__release) struct fetch copy = { 0 };

		array__for_each(op, &spot->site->fetches[i].ops)
			array__add(&copy.ops, *op);
		if (!move_fetch(lead_in, may_rewrite(spot), &copy))
			return false;
	}
	return true;
}

static bool is_loaded(const struct elf_file *file, struct lead_in_load read)
{
	array__for_each(load, &file->loads) {
		if ((load->p_flags & PF_R) && read.size <= load->p_memsz &&
		    read.addr - load->p_vaddr <= load->p_memsz - read.size)
			return true;
	}
	return false;
}

/* NEXT_ADDR is that of the next site in the file, whose hits must still come after these. */
static bool plan(const struct binary *binary, bool avoid_calls, u64 next_addr, struct party *party)
{
	struct code_span code = { .addr = party->spots->site->addr };
	struct lead_in *lead_in = &party->lead_in;
	const struct symbol *symbol;

	for (const struct movable_site *spot = party->spots; spot < party->spots + party->nr;
	     spot++) {
		if (!spot->site->may_move || regmask__has(spot->move->kept_regs, arch__ip_reg()))
			return false;
	}
	symbol = symtab__function_at(binary->symtab, code.addr);
	code.bytes = binary__code(binary, code.addr, &code.size);
	if (!code.bytes || !symbol || symbol->addr != code.addr)
		return false;
	code.size = min(code.size, (size_t)symbol->size ?: code.size);
	if (!arch__find_lead_in(code, lead_in) || next_addr - code.addr <= lead_in->size ||
	    (avoid_calls && lead_in->ends_at_call))
		return false;
	if (binary->is_go && arch__go_restart_size((struct code_span){ code.bytes + lead_in->size,
								       code.size - lead_in->size,
								       code.addr + lead_in->size }))
		return false;
	for (size_t i = 0; i < lead_in->nr_loads; i++) {
		if (!is_loaded(binary->dso->file, lead_in->loads[i]))
			return false;
	}
	for (size_t i = 0; i < party->nr; i++) {
		if (!keeps_values(&party->spots[i], lead_in))
			return false;
	}
	return true;
}

static void move_party(const struct party *party)
{
	regmask_t finds_caller = regmask__of(arch__sp_reg()) | regmask__of(arch__link_reg());

	for (const struct movable_site *spot = party->spots; spot < party->spots + party->nr;
	     spot++) {
		struct probe_site *site = spot->site;

		for (size_t i = 0; i < spot->move->event->args.nr; i++)
			move_fetch(&party->lead_in, may_rewrite(spot), &site->fetches[i]);
		site->moved_by = party->lead_in.size;
		site->addr += site->moved_by;
		site->file_off += site->moved_by;
		site->at_entry &= !(party->lead_in.changed_regs & finds_caller);
		site->is_stepped = site->may_move = false;
	}
}

static void move_in_file(const struct movable_site *spots, const struct movable_site *end)
{
	const struct binary *binary = spots->site->file->binary;
	bool avoid_calls = binary__may_have_shadow_stack(binary);
	__autoarray ARRAY(struct stretch) stretches = { 0 };
	__autoarray ARRAY(struct party) parties = { 0 };

	while (spots < end) {
		struct party party = { .spots = spots };
		u64 addr = spots->site->addr;

		for (; spots < end && spots->site->addr == addr; spots++)
			party.nr++;
		if (!plan(binary, avoid_calls, spots < end ? spots->site->addr : UINT64_MAX,
			  &party))
			continue;
		array__add(&parties, party);
		array__add(&stretches, { .entry = addr, .last = addr + party.lead_in.size });
	}
	if (stretches.nr)
		ways_in__find(binary, stretches.v, stretches.nr);
	for (size_t i = 0; i < stretches.nr; i++) {
		if (!stretches.v[i].is_entered)
			move_party(&parties.v[i]);
	}
}

static struct error *check_file(struct binary_set *set, const struct movable_site *spots,
				const struct movable_site *end)
{
	__autoarray struct emulated_sites sites = { 0 };

	for (; spots < end; spots++) {
		if (!spots->site->is_stepped)
			array__add(&sites, spots->site);
	}
	return emulated_sites__check(&sites, set);
}

struct error *probe_events__move(struct binary_set *set, const struct probe_move *moves, size_t nr)
{
	__autoarray ARRAY(struct movable_site) spots = { 0 };

	for (const struct probe_move *move = moves; move < moves + nr; move++) {
		if (!move->event->is_user)
			continue;
		array__for_each(site, &move->event->sites)
			array__add(&spots, { move, site });
	}
	array__sort(&spots, compare_spots);
	for (size_t start = 0, end = 0; start < spots.nr; start = end) {
		while (end < spots.nr && compare_files(&spots.v[start], &spots.v[end]) == 0)
			end++;
		TRY(check_file(set, spots.v + start, spots.v + end));
		move_in_file(spots.v + start, spots.v + end);
	}
	return NULL;
}
