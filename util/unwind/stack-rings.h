/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_STACK_RINGS_H
#define PERF_BPF_UNWIND_STACK_RINGS_H

/*
 * The rings through which the unwinder's programs send stacks. One takes nearly all. A program in
 * an NMI cannot wait for its lock, so runs that may have such programs get spare rings as well.
 */

#include "event/evsel.h"
#include "unwind/programs.h"

typedef void stack_record_fn(const struct stack_record *record, void *arg);

/* A zeroed one has none. It must not move once it is open. */
struct stack_rings {
	struct ring_buffer *readers[STACK_RINGS_MAX];
	int map_fds[STACK_RINGS_MAX];
	size_t nr;
	stack_record_fn *fn;
	void *arg;
	u64 wanted_ns, latest_ns; /* during a pass over one ring */
};

/* `ring_size` is only ever raised. */
void size_stack_rings(struct stack_programs_opts *opts, bool has_nmis);
/* Does that, and sets `may_be_preempted`, for the stacks of EVSELS. */
void plan_stack_rings(struct stack_programs_opts *opts, const struct evsel_list *evsels);
struct error *stack_rings__open(struct stack_rings *rings, const struct stack_programs *programs,
				stack_record_fn *fn, void *arg);
void stack_rings__release(struct stack_rings *rings);

/* Readable when a ring should be read soon. */
int stack_rings__poll_fd(const struct stack_rings *rings);
/*
 * Hands over records, but stops at NOW_NS so that a busy ring cannot hold the caller. Returns the
 * time up to which all that were sent have come; that is less while one is still being written.
 */
u64 stack_rings__receive(struct stack_rings *rings, u64 now_ns);

#endif
