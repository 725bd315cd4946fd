/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_COUNTER_H
#define PERF_BPF_PROFILE_COUNTER_H

/*
 * Has the unwinder's programs count stacks in the kernel, and gathers the counts for reports.
 *
 * With COUNT_HITS, other programs call the unwinder for IDs (bpf_skel/stack-id.h), and count what
 * they like under those. The counter then names the IDs, and keeps the books of their stacks.
 */

#include "bpf_skel/stack-id.h"
#include "profile/known-stacks.h"
#include "unwind/unwinder.h"

/* New files are opened this soon, while their paths still lead to them. */
#define STACK_COUNTER_POLL_MS 10
#define STACK_COUNTER_MAP_ENTRIES 65536

enum count_mode {
	COUNT_SAMPLES, /* of `evsel` */
	COUNT_WAITS,   /* time off the CPU; `evsel` samples each context switch */
	COUNT_HITS,    /* those at which a program asks for the stack's ID */
};

struct stack_id_opts {
	int caller_fds[NR_STACK_CALLERS]; /* program arrays to put the unwinder in; or -1 */
	bool with_labels;
	bool is_sum; /* the weights of stack_counter__weigh() are not hits */
	/* Or NULL. It calls stack_counter__weigh() for all that a report is to have. */
	struct error *(*weigh)(void *arg);
	void *arg;
	/*
	 * That takes all IDs out of the maps. It is then called whenever an epoch ends, and IDs are
	 * forgotten an epoch later. Otherwise each is known to the end.
	 */
	bool weigh_drains;
};

struct stack_counter_opts {
	enum count_mode mode;
	struct evsel *evsel;      /* not yet open: it is given its program */
	struct stack_id_opts ids; /* for hits */
	bool keeps_mappings;      /* another user of the machine decides when it forgets them */
	bool with_inlines, with_addresses;
	u32 map_entries;
};

struct stack_counter {
	enum count_mode mode;
	u32 map_entries;
	struct stack_id_opts ids;
	bool keeps_mappings;
	struct unwinder unwinder;
	struct namer namer;
	struct known_stacks stacks;
	struct profile_summary summary;

	struct id_map first_ids; /* from a node of the collection to an index into the next */
	ARRAY(u64) firsts;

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

/* Makes known every ID that has been given so far. It feeds the machine. */
void stack_counter__receive(struct stack_counter *counter);
/*
 * Appends the frames of that stack to FRAMES, from the leaf, and returns the report that they are
 * frames of. That lasts until the next take. Returns NULL if the stack was lost.
 */
const struct report *stack_counter__name(struct stack_counter *counter, u64 id,
					 struct frame_list *frames);
/* Gives the same ID for all that have the same labels and frames. Not for use with `weigh`. */
u64 stack_counter__first_id(struct stack_counter *counter, u64 id);
/* Adds WEIGHT to that stack in the next report, under the values of its NR fields. */
void stack_counter__weigh(struct stack_counter *counter, u64 id, const char *const *values,
			  size_t nr, u64 weight);
/* After stack_counter__stop(), in place of the last take: ends the summary. */
struct error *stack_counter__finish(struct stack_counter *counter);

#endif
