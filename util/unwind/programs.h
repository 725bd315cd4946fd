/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_PROGRAMS_H
#define PERF_BPF_UNWIND_PROGRAMS_H

/* The unwinder's BPF programs and their maps. Only programs.c sees the skeleton. */

#include "base/error.h"
#include "bpf_skel/stacks.h"

#define STACK_RINGS_MAX 4

/* The entry points of bpf_skel/stacks.bpf.c. */
enum stack_program {
	/* These count stacks in the kernel. */
	COUNT_AT_SAMPLE,
	COUNT_AT_SWITCH,
	/* These count them too, and return an ID to the program that has called them. */
	ID_AT_PROBE,
	ID_AT_TRACEPOINT,
	ID_AT_SAMPLE,
	/* These send the user stack of each hit. */
	CHAIN_AT_SAMPLE,
	CHAIN_AT_PROBE,
	CHAIN_AT_TRACEPOINT,
	CHAIN_AFTER_PROBE,
	CHAIN_AFTER_TRACEPOINT,
	NR_STACK_PROGRAMS
};

struct stack_programs_opts {
	bool wanted[NR_STACK_PROGRAMS];
	u32 ring_size, spare_size; /* bytes; with no spare size there is one ring */
	bool may_be_preempted;     /* some program runs on a uprobe */

	/* For counting. */
	u32 nr_counts, nr_blocked; /* the entries of those maps; or 0 */
	bool weighs_periods;
	bool gives_ids, omits_labels;

	/* For chains. */
	bool want_addresses; /* no frame is FRAME_FILE */
	bool tasks_only;     /* the target is not whole CPUs */
};

struct stack_programs {
	struct stacks_bpf *skel;
	int prog_fds[NR_STACK_PROGRAMS];
	int ring_fds[STACK_RINGS_MAX];
	size_t nr_rings;
	int files_fd, nodes_fd, counts_fds[2], blocked_fd, stats_fd;

	/* The programs' variables, mapped. */
	__u32 *epoch;
	const __u32 *samples_come_first;
	struct stack_loss *losses;
};

/* Release PROGRAMS even if this fails. A zeroed one can be released too. */
struct error *stack_programs__load(struct stack_programs *programs,
				   const struct stack_programs_opts *opts);
void stack_programs__release(struct stack_programs *programs);

/* Gives the key under which the programs know the file that is mapped at ADDR in this process. */
bool stack_programs__identify(const struct stack_programs *programs, const void *addr,
			      struct file_key *key);
/* With COUNT_AT_SWITCH, the end of each wait is seen from the load until this call. */
void stack_programs__ignore_wakeups(struct stack_programs *programs);

#endif
