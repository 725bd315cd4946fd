/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_FIXUP_BRANCHES_H
#define PERF_BPF_LOADER_FIXUP_BRANCHES_H

/*
 * The CPU's last branches at a kprobe or tracepoint (lbr=yes). Such an event cannot sample them, so
 * the prologue takes a snapshot, the epilogue sends it just ahead of the sample, and the two are
 * joined here. These programs neither nest nor get preempted, so one place for each CPU is enough.
 */

#include "event/evsel.h"
#include "event/sample.h"

#define BRANCHES_MAX 32

struct branch_snapshot {
	s64 size; /* of the entries, in bytes; or an error */
	struct perf_branch_entry entries[BRANCHES_MAX];
};

struct branches {
	struct branches_pending *pending; /* for each CPU */
	u32 nr_cpus;
	u64 nr_without; /* samples that got none */
};

/* Gives ATTR, which is like that of the samples, what keeps a CPU recording these TYPES. */
void branches__keeper_attr(struct perf_event_attr *attr, u64 types);
bool branches__are_recorded(u64 types);

/* SAMPLE's raw data is a snapshot. */
void branches__put(struct branches *branches, const struct sample *sample);
/* Gives SAMPLE the snapshot that came before it, if that is its own. */
void branches__take(struct branches *branches, struct sample *sample);
void branches__release(struct branches *branches);

#endif
