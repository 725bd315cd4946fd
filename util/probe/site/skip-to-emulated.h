/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_SKIP_TO_EMULATED_H
#define PERF_BPF_PROBE_SITE_SKIP_TO_EMULATED_H

/* A uprobe on an instruction that the kernel emulates costs much less than one that it steps. */

#include "arch/regs.h"
#include "probe/model/probe-event.h"

struct binary_set;

struct probe_move {
	struct probe_event *event;
	/*
	 * One bit for each register, by its DWARF number, that must hold what it does at the entry.
	 * The instruction pointer's keeps the sites where they are; the next is for the flags.
	 */
	regmask_t kept_regs;
};

/*
 * Moves sites from the entries of user functions to instructions that the kernel emulates, where
 * the hits and the fetched values stay the same. MOVES must have all the events of a run. Fails
 * if some of them are not safe together.
 */
struct error *probe_events__move(struct binary_set *set, const struct probe_move *moves, size_t nr);

#endif
