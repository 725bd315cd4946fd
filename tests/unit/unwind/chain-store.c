// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/chain-store.h"
#include "../lib/harness.h"
#include "base/clock.h"

#define TID 7

static void add(struct chain_store *store, u64 time_ns)
{
	chain_store__add(store, &(struct stack_record){ .tid = TID, .time_ns = time_ns });
}

/* The time of the stack that a sample at TIME_NS would get, if stacks come first; or 0. */
static u64 found_for(const struct chain_store *store, u64 time_ns)
{
	const struct chain *chain = chain_store__find(store, TID, time_ns, false);

	return chain ? chain->time_ns : 0;
}

TEST(a_stack_outlasts_the_round_that_its_sample_missed)
{
	struct chain_store store = { 0 };

	add(&store, 100);
	add(&store, 200);
	add(&store, 400);
	chain_store__trim(&store, 300);
	EXPECT_EQ(found_for(&store, 150), 0);
	EXPECT_EQ(found_for(&store, 350), 200);
	EXPECT_EQ(found_for(&store, 450), 400);
	chain_store__trim(&store, 60 * NSEC_PER_SEC);
	EXPECT_EQ(found_for(&store, 450), 0);
	chain_store__release(&store);
}
