/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_SYNTHESIZE_H
#define PERF_BPF_DATA_SYNTHESIZE_H

/* Made-up records, for what happened before the run or was never reported by the kernel. */

#include "event/evsel.h"
#include "event/sample.h"
#include "event/target.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct synthesizer {
	const struct evsel *evsel; /* the event that the records are laid out for */
	void (*add)(const struct perf_event_header *record, const struct evsel *evsel, void *arg);
	void *arg;
	u64 time_ns;        /* 0 puts the records ahead of all others */
	bool data_mappings; /* not only the executable ones */
};

/* The mappings of the kernel and its modules. */
void synthesize__kernel(const struct synthesizer *synth);
/* The threads, names and mappings of the target's tasks, as they are now. */
void synthesize__target(const struct synthesizer *synth, const struct target *target);

void synthesize__comm(const struct synthesizer *synth, pid_t pid, pid_t tid, const char *comm);
/* Records of any event that found a ring full; and samples of this event that are missing. */
void synthesize__lost(const struct synthesizer *synth, u64 nr);
void synthesize__lost_samples(const struct synthesizer *synth, u64 nr);

#endif
