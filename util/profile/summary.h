/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_SUMMARY_H
#define PERF_BPF_PROFILE_SUMMARY_H

/* What became of a run's samples. */

#include "base/array.h"
#include "base/error.h"
#include "base/json.h"
#include "bpf_skel/stacks.h"
#include "machine/files.h"

struct cut_cause {
	char *name; /* a file's path, or a reason in brackets */
	u64 weight;
};

/* A weight is a number of samples or hits, a sum of their values or, off the CPU, nanoseconds. */
struct profile_summary {
	bool off_cpu, of_probes, is_sum, is_clock;
	bool weighs_periods;     /* the profile does; the weights here are still samples */
	u64 samples, lost;       /* as the programs count them */
	u64 nr_whole;            /* samples, as counted where each walk ended; not off the CPU */
	u64 nr_received, weight; /* as user space received them */
	u64 nr_sent;             /* stacks that the programs sent */
	u64 nr_finished;         /* of those, the ones that were finished in user space */
	u64 nr_events;           /* the sum of the samples' periods */
	u64 nr_occurred;         /* the event's own count; 0 if that cannot be compared */
	u64 period;              /* 0 if it varies */
	u64 lost_mappings, nr_throttled, nr_weightless;
	ARRAY(struct cut_cause) causes;
};

/* One more than the index of the cause that cut this stack; 0 if it is whole. */
u32 profile_summary__cause(struct profile_summary *summary, const struct mapped_files *files,
			   const struct stack_record *record);
void profile_summary__add(struct profile_summary *summary, u32 cause, u64 weight, u64 samples);

/* These two sort the causes. */
void profile_summary__print(struct profile_summary *summary);
char *profile_summary__json(struct profile_summary *summary);
/* For the summary of a run whose programs took IDs: the hits, whatever their weights. */
void profile_summary__add_stacks(const struct profile_summary *summary, struct json_object *root);
void profile_summary__release(struct profile_summary *summary);

#endif
