/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_SPAN_RECORD_H
#define PERF_BPF_BPF_SKEL_SPAN_RECORD_H

/* What is kept of a span that is under way; see loader/shared/span-store.h. */

#include <linux/types.h>

/* What `time` is unless the span is open. */
#define SPAN_CLOSED 0
#define SPAN_BUSY 1 /* a start is filling the record in, or an end is reading it */

/* The key follows, then a word for each value, and then the characters of the strings. */
struct span_record {
	__u64 time;     /* of the start */
	__u64 duration; /* for the end that has claimed it */
	__u64 failed;   /* a bit for each value */
	__u64 is_resident;
	__u64 is_inherited; /* a fork has copied it, for a return that the child may make */
	__u64 stack_id;     /* of the start, if the run asks for it: see bpf_skel/stack-id.h */
};

struct call_key {
	__u64 pid_tgid, sp;
	__u64 function; /* or 0, where no two calls can share the others */
	__u64 context;  /* a hash, or a goroutine; or 0 */
};

#endif
