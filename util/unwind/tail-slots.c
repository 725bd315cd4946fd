// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/tail-slots.h"

#include <bpf/bpf.h>

const struct tail_slot *tail_slots__find(const struct tail_slots *slots, const struct evsel *evsel)
{
	array__for_each(slot, slots) {
		if (slot->evsel == evsel)
			return slot;
	}
	return NULL;
}

struct error *tail_slot__fill(const struct tail_slot *slot, int prog_fd)
{
	u32 first = 0;

	if (bpf_map_update_elem(slot->map_fd, &first, &prog_fd, 0))
		return error__errno("cannot unwind at '%s'", slot->evsel->name);
	return NULL;
}
