/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_STACK_ID_H
#define PERF_BPF_BPF_SKEL_STACK_ID_H

/*
 * A stack's ID is one word that stands for the whole stack of a hit, and in a profile for its
 * labels too. Any of our programs can get it from the unwinder (loader/codegen/stack-code.h), and
 * then treat it as a number: put it in a key, save it with a span, or write it to a ring.
 *
 * The ID is a hash with a random seed. The unwinder sends the frames before it returns the ID, so
 * user space can name every ID that it sees, whatever has become of the process
 * (profile/counter.h).
 *
 * A stack that has to be finished in user space gets an ID of its own, since BPF cannot tell which
 * others it equals. So one stack can have several IDs, and readers add up what has equal frames.
 */

/* The ID of a stack that could not be taken or sent. The unwinder counts it as lost. */
#define STACK_ID_LOST 0

/*
 * A call of this helper, which no kernel has, stands for the call of the unwinder. It takes the
 * program's context. include/perf-bpf.h has the same number.
 */
#define STACK_ID_HELPER ((enum bpf_func_id)0x70620001)

/* Where a program that calls the unwinder runs. Each place has a program array for that. */
enum stack_caller {
	CALLER_AT_UPROBE,
	CALLER_AT_KPROBE,
	CALLER_AT_TRACEPOINT,
	CALLER_AT_SAMPLE,
	NR_STACK_CALLERS
};

#endif
