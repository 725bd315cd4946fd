// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/detour.h"

#include "arch/emulated.h"
#include "arch/hazards.h"
#include "base/log.h"
#include "probe/site/ways-in.h"

#define LOST_VALUE "may change just before a return that the kernel cannot probe, and so is missing"

void detour__avoid_restart(const struct binary *binary, struct binary_site *site)
{
	struct code_span code = { .addr = site->addr + site->detour };

	code.bytes = binary__code(binary, code.addr, &code.size);
	if (binary->is_go && code.bytes && !site->marker)
		site->detour += (s32)arch__go_restart_size(code);
}

void detour__find(const struct binary *binary, struct binary_sites *sites)
{
	__autoarray ARRAY(struct stretch) stretches = { 0 };
	__autoarray ARRAY(struct binary_site *) needy = { 0 };

	array__for_each(site, &sites->list) {
		struct code_span code = { .addr = site->addr };
		u32 size;

		code.bytes = binary__code(binary, code.addr, &code.size);
		size = code.bytes && !site->marker ? arch__detour_size(code) : 0;
		if (!size)
			continue;
		array__add(&needy, site);
		array__add(&stretches, { .entry = code.addr,
					 .last = code.addr + size,
					 .function = site->function_addr });
	}
	if (stretches.nr)
		ways_in__find(binary, stretches.v, stretches.nr);
	for (size_t i = 0; i < stretches.nr; i++) {
		if (!stretches.v[i].is_entered)
			needy.v[i]->detour = (s32)(stretches.v[i].last - stretches.v[i].entry);
	}
	array__for_each(site, &sites->list)
		detour__avoid_restart(binary, site);
}

bool detour__decode(const struct binary *binary, const struct binary_site *site, struct insn *insn)
{
	u64 addr = site->addr + site->detour;
	size_t size = 0;
	const u8 *code = binary__code(binary, addr, &size);

	return code && arch__decode_insn(code, size, addr, insn);
}

static void add_update(struct fetch *fetch, const struct reg_update *update)
{
	if (update->from == NO_REG)
		fetch__add(fetch, FETCH_CONST, 0);
	else
		fetch__add(fetch, FETCH_REG, update->from);
	if (update->index != NO_REG) {
		fetch__add(fetch, FETCH_REG, update->index);
		fetch__add_with(fetch, FETCH_MUL, update->scale);
		fetch__add(fetch, FETCH_ADD, 0);
	}
	if (update->is_load)
		fetch__add_read(fetch, true, update->offset, sizeof(u64));
	else if (update->offset)
		fetch__add_with(fetch, FETCH_ADD, update->offset);
	if (update->size < sizeof(u64))
		fetch__add_extract(fetch, 0, 8 * update->size, false);
}

/* Makes FETCH give the same value DETOUR bytes on. False if it cannot. */
static bool move_fetch(struct fetch *fetch, s32 detour, const struct lead_out *lead_out)
{
	__cleanup(fetch__release) struct fetch old = { .ops = fetch->ops };

	memset(&fetch->ops, 0, sizeof(fetch->ops));
	array__for_each(op, &old.ops) {
		const struct reg_update *update =
			op->code == FETCH_REG ? lead_out__update(lead_out, op->value) : NULL;

		if ((op->code == FETCH_REG && regmask__has(lead_out->lost_regs, op->value)) ||
		    (op->code == FETCH_READ_USER && lead_out->stores))
			return false;
		if (op->code == FETCH_SITE_ADDR)
			op->value = (s64)((u64)op->value - detour);
		if (update)
			add_update(fetch, update);
		else
			array__add(&fetch->ops, *op);
	}
	return true;
}

void detour__take(const struct binary *binary, const struct binary_sites *sites,
		  struct probe_event *event)
{
	for (size_t i = 0; i < sites->list.nr; i++) {
		struct probe_site *site = &event->sites.v[i];
		const struct lead_out *lead_out = &site->ret.lead_out;
		s32 detour = sites->list.v[i].detour;
		size_t size = 0;
		const u8 *code;

		if (!detour)
			continue;
		for (size_t arg = 0; arg < event->args.nr; arg++) {
			bool is_stale = lead_out->stores &&
					event->args.v[arg].type.kind == VALUE_USER_STRING &&
					!fetch__uses(&site->fetches[arg], FETCH_SAVED);

			if (!is_stale && move_fetch(&site->fetches[arg], detour, lead_out))
				continue;
			fetch__set_missing(&site->fetches[arg], LOST_VALUE);
			pr_warning_about("a value " LOST_VALUE, site->function,
					 "at %s, '%s' " LOST_VALUE, site->label,
					 event->args.v[arg].name);
		}
		/* Until the return address is back in its register, the frame is whole. */
		site->at_entry &= !lead_out__update(lead_out, arch__link_reg());
		site->moved_by = detour;
		site->addr += detour;
		site->file_off += detour;
		code = binary__code(binary, site->addr, &size);
		site->is_stepped = !arch__is_emulated(code, size);
		site->may_move = false;
	}
}
