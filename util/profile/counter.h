/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_COUNTER_H
#define PERF_BPF_PROFILE_COUNTER_H

/* Has the unwinder's programs count stacks in the kernel, and gathers the counts for reports. */

#include "profile/known-stacks.h"
#include "unwind/tail-slots.h"
#include "unwind/unwinder.h"

/* New files are opened this soon, while their paths still lead to them. */
#define STACK_COUNTER_POLL_MS 10
#define STACK_COUNTER_MAP_ENTRIES 65536

enum count_mode {
	COUNT_SAMPLES, /* of `evsel` */
	COUNT_WAITS,   /* time off the CPU; `evsel` samples each context switch */
	COUNT_HITS,    /* those that the programs of `slots` keep */
};

struct stack_counter_opts {
	enum count_mode mode;
	struct evsel *evsel; /* not yet open: it is given its program */
	const struct tail_slots *slots;
	const int *weights_fd; /* for hits: the map that has the value of each; or NULL */
	bool with_inlines, with_addresses;
	u32 map_entries;
};

struct stack_counter {
	enum count_mode mode;
	u32 map_entries;
	struct unwinder unwinder;
	struct namer namer;
	struct known_stacks stacks;
	struct profile_summary summary;

	int barrier_fd, barrier_entry_fd;
	u32 nr_new; /* stacks that became known in this epoch */
	u64 marked_ms;
	u64 stopped_ns; /* or 0 */
};

/* MACHINE is borrowed. Call unwinder__prepare() before the events are enabled. */
struct error *stack_counter__open(const struct stack_counter_opts *opts, struct machine *machine,
				  struct stack_counter **out);
void stack_counter__delete(struct stack_counter *counter);
DEFINE_CLEANUP(stack_counter__delete, struct stack_counter)

/* Handles what has come. Call it at least every STACK_COUNTER_POLL_MS. */
struct error *stack_counter__work(struct stack_counter *counter);
/* Marks the end. The events must then be disabled, and the next take is the last. */
void stack_counter__stop(struct stack_counter *counter);
/* Moves all that was counted since the last call into REPORT. The last also ends the summary. */
struct error *stack_counter__take(struct stack_counter *counter, struct report *report);

#endif
