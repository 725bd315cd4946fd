// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/detour.h"

#include "arch/emulated.h"
#include "probe/site/ways-in.h"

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
			needy.v[i]->detour = (u32)(stretches.v[i].last - stretches.v[i].entry);
	}
}

bool detour__decode(const struct binary *binary, const struct binary_site *site, struct insn *insn)
{
	u64 addr = site->addr + site->detour;
	size_t size = 0;
	const u8 *code = binary__code(binary, addr, &size);

	return code && arch__decode_insn(code, size, addr, insn);
}

void detour__take(const struct binary *binary, const struct binary_sites *sites,
		  struct probe_event *event)
{
	for (size_t i = 0; i < sites->list.nr; i++) {
		struct probe_site *site = &event->sites.v[i];
		u32 detour = sites->list.v[i].detour;
		size_t size = 0;
		const u8 *code;

		if (!detour)
			continue;
		for (size_t arg = 0; arg < event->args.nr; arg++) {
			array__for_each(op, &site->fetches[arg].ops) {
				if (op->code == FETCH_SITE_ADDR)
					op->value = (s64)((u64)op->value - detour);
			}
		}
		site->moved_by = (s32)detour;
		site->addr += detour;
		site->file_off += detour;
		code = binary__code(binary, site->addr, &size);
		site->is_stepped = !arch__is_emulated(code, size);
		site->may_move = false;
	}
}
