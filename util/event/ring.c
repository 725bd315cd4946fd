// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each ring belongs to an event of its own, which counts nothing, and the real events are
 * redirected into it. A ring owned by an event of the target would report a hang-up, and nothing
 * else, from the moment that one thread exits.
 */
#include "event/ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/array.h"
#include "event/clock-converter.h"
#include "kernel/perf-event.h"
#include "kernel/privilege.h"

/* Waking the reader early leaves most of the ring to absorb a delay. */
#define WAKE_AT_FRACTION 8
/* A nearly full ring gets room back during a drain, not only after it. */
#define RELEASE_STEP (64U << 10)

struct error *ring__open(struct ring *ring, enum ring_role role, int cpu, size_t size,
			 const struct perf_event_attr *like)
{
	struct perf_event_attr attr = {
		DUMMY_EVENT_ATTR,
		.watermark = 1,
		.wakeup_watermark = size / WAKE_AT_FRACTION,
		.use_clockid = like->use_clockid,
		.clockid = event_clock(like->clockid),
		.write_backward = role == RING_OVERWRITE,
	};
	void *map;

	*ring = (struct ring){ .cpu = cpu, .size = size, .role = role };
	/*
	 * An owning event that is on no task opens sooner (see warm-up.h), but needs privilege and
	 * a CPU that is online. Otherwise the owner is an event on this process. Either way, the
	 * ring survives while its CPU is offline.
	 */
	ring->fd = sys_perf_event_open(&attr, -1, cpu, -1, 0);
	if (ring->fd < 0 && (errno == EACCES || errno == ENODEV))
		ring->fd = sys_perf_event_open(&attr, 0, cpu, -1, 0);
	if (ring->fd < 0)
		return privilege__explain(error__errno("cannot open perf events on CPU %d", cpu),
					  PRIVILEGE_PERF_EVENTS);
	/* A reader that cannot write the tail is one that the kernel does not wait for. */
	map = mmap(NULL, getpagesize() + size, PROT_READ | (attr.write_backward ? 0 : PROT_WRITE),
		   MAP_SHARED, ring->fd, 0);
	if (map == MAP_FAILED)
		return error__hint(
			error__errno("cannot map a buffer of %zu KiB for CPU %d", size >> 10, cpu),
			"ask for less with -m; without CAP_IPC_LOCK, kernel.perf_event_mlock_kb and 'ulimit -l' are the limit");
	ring->page = map;
	return NULL;
}

void ring__close(struct ring *ring)
{
	if (ring->page)
		munmap(take_ptr(ring->page), getpagesize() + ring->size);
	closep(&ring->fd);
}

static const struct perf_event_header *header_at(const struct ring *ring, u64 position)
{
	return (const void *)((const char *)ring->page + ring->page->data_offset +
			      (position & (ring->size - 1)));
}

static void deliver(const struct ring *ring, u64 position, ring_record_fn *fn, void *arg)
{
	const struct perf_event_header *record = header_at(ring, position);
	size_t to_end = ring->size - (position & (ring->size - 1));
	__autofree char *joined = NULL;

	if (record->size > to_end) {
		joined = xmalloc(record->size);
		memcpy(joined, record, to_end);
		memcpy(joined + to_end, header_at(ring, 0), record->size - to_end);
		record = (const void *)joined;
	}
	fn(record, ring, arg);
}

static void drain_forward(struct ring *ring, ring_record_fn *fn, void *arg)
{
	u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->page->data_tail;

	while (tail < head) {
		u64 step_end = min(tail + RELEASE_STEP, head);

		for (; tail < step_end; tail += header_at(ring, tail)->size)
			deliver(ring, tail, fn, arg);
		__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
	}
}

/* The head counts down, and points at the newest record. */
static void drain_backward(struct ring *ring, ring_record_fn *fn, void *arg)
{
	__autoarray ARRAY(u64) newest_first = { 0 };
	u64 head, available, offset = 0;

	ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	/* A record that was begun just before the pause takes microseconds to finish. */
	usleep(100);
	head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	available = min(ring->drained_head - head, (u64)ring->size);
	while (offset < available) {
		u16 size = header_at(ring, head + offset)->size;

		if (!size || offset + size > available)
			break;
		array__add(&newest_first, head + offset);
		offset += size;
	}
	while (newest_first.nr)
		deliver(ring, newest_first.v[--newest_first.nr], fn, arg);
	ring->drained_head = head;
	ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
}

void ring__drain(struct ring *ring, ring_record_fn *fn, void *arg)
{
	if (ring->role == RING_OVERWRITE)
		drain_backward(ring, fn, arg);
	else
		drain_forward(ring, fn, arg);
}
