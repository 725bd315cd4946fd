/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_CHAIN_STORE_H
#define PERF_BPF_UNWIND_CHAIN_STORE_H

/* The user stacks that wait for their samples, by thread and time. */

#include "base/array.h"
#include "bpf_skel/stacks.h"

struct chain {
	u64 time_ns;
	const void *used_by; /* the event whose sample took it last */
	u64 kernel_caller;   /* the second frame, if the kernel's own chain skips it; or 0 */
	bool is_cut;
	u32 nr_frames;
	u64 frames[];
};

/* A zeroed one is empty. */
struct chain_store {
	struct thread_chains *threads;
};

/* The frames follow RECORD. */
void chain_store__add(struct chain_store *store, const struct stack_record *record);
/* The thread's last chain up to TIME_NS or, if AFTER, its first from then on; or NULL. */
struct chain *chain_store__find(const struct chain_store *store, u32 tid, u64 time_ns, bool after);
/* Drops the chains before TIME_NS, but for each thread's last of those, which stays a while. */
void chain_store__trim(struct chain_store *store, u64 time_ns);
void chain_store__release(struct chain_store *store);

#endif
