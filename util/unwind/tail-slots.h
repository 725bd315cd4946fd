/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_TAIL_SLOTS_H
#define PERF_BPF_UNWIND_TAIL_SLOTS_H

/*
 * An event can have only one BPF program. Where it has one already, the unwinder runs by a tail
 * call from that program, which makes the call for each hit that it keeps.
 */

#include "event/evsel.h"

struct tail_slot {
	struct evsel *evsel;
	int map_fd;    /* a program array, borrowed: the unwinder goes in its first entry */
	bool is_probe; /* the unwinder must be a kprobe program */
};

DEFINE_ARRAY(tail_slots, struct tail_slot);

/* Returns NULL if EVSEL has none. */
const struct tail_slot *tail_slots__find(const struct tail_slots *slots, const struct evsel *evsel);
struct error *tail_slot__fill(const struct tail_slot *slot, int prog_fd);

#endif
