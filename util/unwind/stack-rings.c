// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/stack-rings.h"

#include <bpf/libbpf.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/sysinfo.h>

#define MIN_RING_SIZE (8U << 20)
#define MAX_RING_SIZE (64U << 20)
#define RING_SIZE_PER_CPU (1U << 20)
/* A spare ring has room for a few copies of a stack. */
#define MIN_SPARE_SIZE (2U << 20)
#define SPARE_FRACTION 8

/* Counters and breakpoints interrupt as NMIs. So do unoptimised kprobes, and what those reach. */
static bool may_be_in_nmi(const struct evsel *evsel)
{
	return !evsel->is_uprobe &&
	       (evsel->attr.type != PERF_TYPE_SOFTWARE || evsel__is_bpf_output(evsel));
}

void size_stack_rings(struct stack_programs_opts *opts, bool has_nmis)
{
	u32 size = MIN_RING_SIZE;

	while (size < MAX_RING_SIZE && size < get_nprocs() * RING_SIZE_PER_CPU)
		size *= 2;
	if (has_nmis)
		opts->spare_size = max(size / SPARE_FRACTION, MIN_SPARE_SIZE);
	opts->ring_size = max(size, opts->ring_size);
}

void plan_stack_rings(struct stack_programs_opts *opts, const struct evsel_list *evsels)
{
	bool has_nmis = false;

	array__for_each(evsel, evsels) {
		opts->may_be_preempted |= (*evsel)->is_uprobe;
		has_nmis |= may_be_in_nmi(*evsel);
	}
	size_stack_rings(opts, has_nmis);
}

static int on_record(void *arg, void *data, size_t size __maybe_unused)
{
	const struct stack_record *record = data;
	struct stack_rings *rings = arg;

	rings->fn(record, rings->arg);
	/*
	 * A program takes the time first, and then reserves its place in the ring. So every record
	 * that was reserved before that time is ahead of this one, and has been received.
	 */
	rings->latest_ns = max(rings->latest_ns, (u64)record->time_ns);
	return record->time_ns > rings->wanted_ns ? -EAGAIN : 0;
}

/* Each ring has a reader of its own, as libbpf would skip the rest once one was stopped. */
struct error *stack_rings__open(struct stack_rings *rings, const struct stack_programs *programs,
				stack_record_fn *fn, void *arg)
{
	rings->fn = fn;
	rings->arg = arg;
	for (size_t i = 0; i < programs->nr_rings; i++) {
		struct epoll_event readable = { .events = EPOLLIN };
		int fd = programs->ring_fds[i];

		rings->map_fds[i] = fd;
		rings->readers[i] = ring_buffer__new(fd, on_record, rings, NULL);
		if (!rings->readers[i])
			return error__errno("cannot map the ring of stacks");
		rings->nr++;
		if (i && epoll_ctl(stack_rings__poll_fd(rings), EPOLL_CTL_ADD, fd, &readable) < 0)
			return error__errno("cannot watch the ring of stacks");
	}
	return NULL;
}

void stack_rings__release(struct stack_rings *rings)
{
	while (rings->nr)
		ring_buffer__free(rings->readers[--rings->nr]);
}

int stack_rings__poll_fd(const struct stack_rings *rings)
{
	return ring_buffer__epoll_fd(rings->readers[0]);
}

u64 stack_rings__receive(struct stack_rings *rings, u64 now_ns)
{
	u64 received_ns = now_ns;

	rings->wanted_ns = now_ns;
	for (size_t i = 0; i < rings->nr; i++) {
		struct pollfd ring = { rings->map_fds[i], POLLIN, 0 };

		rings->latest_ns = 0;
		ring_buffer__consume(rings->readers[i]);
		/* A record that is still being written holds back those behind it. */
		if (rings->latest_ns < now_ns && poll(&ring, 1, 0) != 0)
			received_ns = min(received_ns, rings->latest_ns);
	}
	return received_ns;
}
