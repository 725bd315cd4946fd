// SPDX-License-Identifier: GPL-2.0-only
#include "profile/known-stacks.h"

void known_stacks__init(struct known_stacks *stacks, const struct namer *namer,
			struct profile_summary *summary)
{
	*stacks = (struct known_stacks){ .summary = summary };
	collection__init(&stacks->collection, namer);
}

void known_stacks__release(struct known_stacks *stacks)
{
	known_stacks__forget(stacks, UINT64_MAX);
	collection__release(&stacks->collection);
}

/* A key is a hash already. */
static struct known_stack *find(const struct known_stacks *stacks, const struct stack_key *key)
{
	struct known_stack *known;

	HASH_FIND_BYHASHVALUE(hh, stacks->by_key, key, sizeof(*key), (u32)key->a, known);
	return known;
}

const struct known_stack *known_stacks__find_id(const struct known_stacks *stacks, u64 id)
{
	return find(stacks, &(struct stack_key){ .a = id });
}

static void insert(struct known_stacks *stacks, struct known_stack *known)
{
	HASH_ADD_BYHASHVALUE(hh, stacks->by_key, key, sizeof(known->key), (u32)known->key.a, known);
}

static void count(struct known_stacks *stacks, const struct known_stack *known, u64 weight,
		  u64 samples)
{
	if (!stacks->has_ids)
		stacks->collection.tree.nodes.v[known->node].self += weight;
	stacks->nr_samples += samples;
	profile_summary__add(stacks->summary, known->cause, stacks->summary->is_sum ? 0 : weight,
			     samples);
}

void known_stacks__add(struct known_stacks *stacks, const struct stack_record *record,
		       bool may_recur, u32 last_epoch)
{
	struct known_stack *known = find(stacks, &record->key), once = { 0 };

	if (!known) {
		known = may_recur ? xzalloc(sizeof(*known)) : &once;
		known->key = record->key;
		known->node = collection__add(&stacks->collection, record);
		known->cause = profile_summary__cause(
			stacks->summary, &stacks->collection.namer->machine->files, record);
		if (may_recur)
			insert(stacks, known);
	}
	known->epoch = max(known->epoch, last_epoch);
	count(stacks, known, record->weight, 1);
}

void known_stacks__count(struct known_stacks *stacks, const struct stack_key *key, u64 weight,
			 u64 samples)
{
	struct known_stack *known = find(stacks, key);
	u64 taken_early;

	if (!known)
		return;
	taken_early = min(weight, known->advance);
	known->advance -= taken_early;
	count(stacks, known, weight - taken_early, samples);
}

void known_stacks__count_early(struct known_stacks *stacks, const struct stack_key *key, u64 weight,
			       u32 last_epoch)
{
	struct known_stack *known = find(stacks, key);

	if (!known)
		return;
	known->epoch = max(known->epoch, last_epoch);
	if (weight > known->advance) {
		count(stacks, known, weight - known->advance, 0);
		known->advance = weight;
	}
}

void known_stacks__forget(struct known_stacks *stacks, u64 epoch)
{
	struct known_stack *known = stacks->by_key, *next;

	HASH_CLEAR(hh, stacks->by_key);
	for (; known; known = next) {
		next = known->hh.next;
		if (known->epoch < epoch)
			free(known);
		else
			insert(stacks, known);
	}
}

void known_stacks__take(struct known_stacks *stacks, struct report *report)
{
	__cleanup(collection__release) struct collection old = stacks->collection;

	collection__report(&old, report);
	report->nr_samples = stacks->nr_samples;
	stacks->nr_samples = 0;
	machine__expire_names(old.namer->machine);
	collection__init(&stacks->collection, old.namer);
	for (struct known_stack *known = stacks->by_key; known; known = known->hh.next)
		known->node = collection__copy(&stacks->collection, &old, known->node);
}
