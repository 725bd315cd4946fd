/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_KNOWN_STACKS_H
#define PERF_BPF_PROFILE_KNOWN_STACKS_H

/*
 * The stacks that the programs have sent, by their keys. A later count under a key has no frames,
 * so this is where its stack is found. All weights are added up here.
 */

#include <uthash.h>

#include "profile/collection.h"
#include "profile/summary.h"

struct known_stack {
	struct stack_key key;
	u32 node, cause;
	u32 epoch; /* the last one that it may be counted in */
	/*
	 * Off the CPU, a period takes the part of a wait that lies in it, and the programs report
	 * the whole wait when it ends. This much has been taken early, and is subtracted then.
	 */
	u64 advance;
	UT_hash_handle hh;
};

struct known_stacks {
	struct known_stack *by_key;
	struct collection collection;
	struct profile_summary *summary;
	u64 nr_samples; /* in this period */
	bool has_ids;   /* the programs' counts are only for the summary, and weigh no stack */
};

void known_stacks__init(struct known_stacks *stacks, const struct namer *namer,
			struct profile_summary *summary);
void known_stacks__release(struct known_stacks *stacks);

/* NULL if it is not known. */
const struct known_stack *known_stacks__find_id(const struct known_stacks *stacks, u64 id);
/* Counts RECORD's own sample. Its key stays known through LAST_EPOCH, if it MAY_RECUR. */
void known_stacks__add(struct known_stacks *stacks, const struct stack_record *record,
		       bool may_recur, u32 last_epoch);
/* A key that is not known is ignored, and shows in the summary as a sample that was not counted. */
void known_stacks__count(struct known_stacks *stacks, const struct stack_key *key, u64 weight,
			 u64 samples);
/* For the waits under KEY that have not ended, and have lasted WEIGHT in all. */
void known_stacks__count_early(struct known_stacks *stacks, const struct stack_key *key, u64 weight,
			       u32 last_epoch);
/* Drops the keys that cannot be counted in EPOCH or later. */
void known_stacks__forget(struct known_stacks *stacks, u64 epoch);
/* Moves all weights into REPORT, and keeps only the stacks whose keys are still known. */
void known_stacks__take(struct known_stacks *stacks, struct report *report);

#endif
