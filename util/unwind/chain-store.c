// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/chain-store.h"

#include <uthash.h>

#include "base/clock.h"
#include "base/search.h"

#define KEEP_LAST_NS (10 * NSEC_PER_SEC)

struct thread_chains {
	u32 tid;
	ARRAY(struct chain *) chains; /* oldest first */
	UT_hash_handle hh;
};

static struct thread_chains *find_thread(const struct chain_store *store, u32 tid)
{
	struct thread_chains *thread;

	HASH_FIND(hh, store->threads, &tid, sizeof(tid), thread);
	return thread;
}

void chain_store__add(struct chain_store *store, const struct stack_record *record)
{
	struct chain *chain = xmalloc(sizeof(*chain) + record->nr_user * sizeof(u64)), **at;
	struct thread_chains *thread = find_thread(store, record->tid);
	const __u64 *words = stack_record__words(record);

	*chain = (struct chain){ .time_ns = record->time_ns,
				 .kernel_caller = record->nr_kernel ? words[0] : 0,
				 .is_cut = record->flags & STACK_CUT,
				 .nr_frames = record->nr_user };
	memcpy(chain->frames, words + record->nr_kernel, record->nr_user * sizeof(u64));
	if (!thread) {
		thread = xzalloc(sizeof(*thread));
		thread->tid = record->tid;
		HASH_ADD(hh, store->threads, tid, sizeof(thread->tid), thread);
	}
	at = array__push(&thread->chains);
	for (; at > thread->chains.v && at[-1]->time_ns > chain->time_ns; at--)
		at[0] = at[-1];
	*at = chain;
}

static size_t count_before(const struct thread_chains *thread, u64 time_ns)
{
	return array__partition(&thread->chains, chain, (*chain)->time_ns < time_ns);
}

struct chain *chain_store__find(const struct chain_store *store, u32 tid, u64 time_ns, bool after)
{
	const struct thread_chains *thread = find_thread(store, tid);
	size_t index;

	if (!thread)
		return NULL;
	index = after ? count_before(thread, time_ns) : count_before(thread, time_ns + 1) - 1;
	return index < thread->chains.nr ? thread->chains.v[index] : NULL;
}

void chain_store__trim(struct chain_store *store, u64 time_ns)
{
	struct thread_chains *thread = store->threads, *next;

	HASH_CLEAR(hh, store->threads);
	for (; thread; thread = next) {
		size_t nr = count_before(thread, time_ns), left = thread->chains.nr - nr;

		next = thread->hh.next;
		/*
		 * Its sample may have come too late for this round, even if later stacks did not.
		 */
		if (nr && time_ns - thread->chains.v[nr - 1]->time_ns < KEEP_LAST_NS) {
			nr--;
			left++;
		}
		for (size_t i = 0; i < nr; i++)
			free(thread->chains.v[i]);
		memmove(thread->chains.v, thread->chains.v + nr, left * sizeof(struct chain *));
		thread->chains.nr = left;
		if (left) {
			HASH_ADD(hh, store->threads, tid, sizeof(thread->tid), thread);
		} else {
			array__release(&thread->chains);
			free(thread);
		}
	}
}

void chain_store__release(struct chain_store *store)
{
	chain_store__trim(store, UINT64_MAX);
}
