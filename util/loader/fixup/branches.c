// SPDX-License-Identifier: GPL-2.0-only
#include "loader/fixup/branches.h"

#include "base/clock.h"
#include "kernel/cpus.h"

/* The event is there to keep the hardware on, not to take samples. */
#define KEEPER_PERIOD (1ULL << 46)
/* A snapshot whose sample was lost must not be given to a later one. */
#define MAX_GAP_NS NSEC_PER_MSEC

struct branches_pending {
	bool present;
	u32 tid;
	u64 time_ns;
	struct branch_snapshot snapshot;
};

void branches__keeper_attr(struct perf_event_attr *attr, u64 types)
{
	attr->type = PERF_TYPE_HARDWARE;
	attr->config = PERF_COUNT_HW_CPU_CYCLES;
	attr->sample_period = KEEPER_PERIOD;
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = types ?:
					   PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL |
						   PERF_SAMPLE_BRANCH_USER;
	attr->inherit = attr->precise_ip = 0;
	attr->pinned = 1;
}

bool branches__are_recorded(u64 types)
{
	__cleanup(evsel__deletep) struct evsel *trial = evsel__new("cycles", 0, 0);

	branches__keeper_attr(&trial->attr, types);
	return evsel__is_supported(trial);
}

void branches__put(struct branches *branches, const struct sample *sample)
{
	struct branches_pending *pending;

	if (!branches->pending) {
		branches->nr_cpus = cpus__nr_possible();
		branches->pending = xcalloc(branches->nr_cpus, sizeof(*branches->pending));
	}
	if (sample->cpu >= branches->nr_cpus || sample->raw_size < sizeof(pending->snapshot))
		return;
	pending = &branches->pending[sample->cpu];
	pending->present = true;
	pending->tid = sample->tid;
	pending->time_ns = sample->time_ns;
	memcpy(&pending->snapshot, sample->raw, sizeof(pending->snapshot));
}

void branches__take(struct branches *branches, struct sample *sample)
{
	struct branches_pending *pending =
		sample->cpu < branches->nr_cpus ? &branches->pending[sample->cpu] : NULL;
	size_t nr = 0;

	if (pending && pending->present && pending->tid == sample->tid &&
	    sample->time_ns - pending->time_ns < MAX_GAP_NS && pending->snapshot.size > 0) {
		nr = min((size_t)pending->snapshot.size / sizeof(*sample->branches),
			 (size_t)BRANCHES_MAX);
		sample->branches = pending->snapshot.entries;
	}
	/* Entries that the hardware has not filled are zero. */
	while (nr && !sample->branches[nr - 1].from && !sample->branches[nr - 1].to)
		nr--;
	if (pending)
		pending->present = false;
	sample->nr_branches = nr;
	branches->nr_without += !nr;
}

void branches__release(struct branches *branches)
{
	free(take_ptr(branches->pending));
}
