/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_COUNTER_H
#define PERF_BPF_PROFILE_COUNTER_H

/* Runs stacks.bpf.c on an event of the target, and gathers what it counts. */

#include "event/evlist.h"
#include "event/setid-exec.h"
#include "profile/collection.h"
#include "profile/summary.h"
#include "unwind/stack-rings.h"
#include "unwind/tail-slots.h"
#include "unwind/unwinder.h"

/* New files are opened this soon, while their paths still lead to them. */
#define SAMPLER_POLL_MS 10
#define SAMPLER_MAP_ENTRIES 65536

struct sampler_opts {
	bool off_cpu;
	bool with_inlines, with_addresses;
	u32 map_entries;
	/* To count the hits of these events' programs, in place of sampling; or NULL. */
	const struct tail_slots *probes;
	int weights_fd; /* with probes: the map that has the value of each hit, or -1 */
};

struct sampler {
	struct sampler_opts opts;
	struct evlist evlist;
	struct escapes escapes;
	struct unwinder unwinder;
	struct namer namer;
	struct collection collection;
	struct profile_summary summary;

	struct stack_rings records;
	int barrier_fd, barrier_entry_fd;
	struct known_stack *known;
	u32 nr_new;     /* stacks that became known in this epoch */
	u64 noted_ns;   /* the mappings up to this time are known */
	u64 nr_samples; /* in this period */
	u64 marked_ms;
	bool follows_tasks;
};

/* Takes over EVSEL, which samples; off the CPU, at each context switch; with probes, never. */
struct error *sampler__open(const struct sampler_opts *opts, struct evsel *evsel,
			    struct sampler **out);
void sampler__delete(struct sampler *sampler);
DEFINE_CLEANUP(sampler__delete, struct sampler)

/* A command must have been forked; sampling then begins at its exec. */
struct error *sampler__start(struct sampler *sampler, const struct target *target);
/* Handles what has come. Call it at least every SAMPLER_POLL_MS. */
struct error *sampler__work(struct sampler *sampler);
/* Waits a moment, or until FD is readable, and handles what has come. */
struct error *sampler__poll(struct sampler *sampler, int fd);
/* Moves all that was counted since the last call into REPORT. If LAST, sampling ends first. */
struct error *sampler__take(struct sampler *sampler, bool last, struct report *report);

#endif
