// SPDX-License-Identifier: GPL-2.0-only
#include "machine/runtimes.h"

#include <uthash.h>

#include "base/clock.h"
#include "bpf_skel/runtimes.h"
#include "kernel/procfs.h"
#include "machine/jit-map.h"

#define REREAD_MS 1000

#define DECLARE_RUNTIME(name) extern const struct runtime_ops name##_runtime;
#define LIST_RUNTIME(name) &name##_runtime,

STACK_RUNTIMES(DECLARE_RUNTIME)

static const struct runtime_ops *const table[NR_RUNTIMES] = { &jit_map_runtime,
							      STACK_RUNTIMES(LIST_RUNTIME) };

_Static_assert(NR_RUNTIMES <= FRAME_MAX_RUNTIMES, "a frame has no room for this runtime's number");

struct attached_runtime {
	u64 key;
	const struct runtime_ops *ops;
	void *process;
	pid_t pid;
	u64 read_ms;
	UT_hash_handle hh;
};

u32 runtime__detect(struct dso *dso)
{
	for (u32 number = 0; number < NR_RUNTIMES; number++) {
		if (table[number]->detect && table[number]->detect(dso))
			return number;
	}
	return 0;
}

static u32 number_of(struct frame frame)
{
	return frame__kind(frame) == FRAME_RUNTIME ? frame__runtime(frame) : RUNTIME_PERF_MAP;
}

static u64 key_of(struct frame frame, pid_t pid)
{
	return (u64)number_of(frame) << 32 | (u32)pid;
}

static struct attached_runtime *find(const struct runtimes *runtimes, u64 key)
{
	struct attached_runtime *attached;

	HASH_FIND(hh, runtimes->attached, &key, sizeof(key), attached);
	return attached;
}

void runtimes__attach(struct runtimes *runtimes, struct frame frame, pid_t pid, pid_t inner_pid)
{
	struct attached_runtime *attached;

	if (!pid || number_of(frame) >= NR_RUNTIMES || find(runtimes, key_of(frame, pid)))
		return;
	attached = xzalloc(sizeof(*attached));
	attached->key = key_of(frame, pid);
	attached->ops = table[number_of(frame)];
	attached->process = attached->ops->attach(pid, inner_pid);
	attached->pid = pid;
	attached->read_ms = clock__now_ms();
	HASH_ADD(hh, runtimes->attached, key, sizeof(attached->key), attached);
}

static void refresh(struct attached_runtime *attached)
{
	attached->read_ms = clock__now_ms();
	if (attached->ops->refresh)
		attached->ops->refresh(attached->process);
}

void runtimes__name(struct runtimes *runtimes, struct frame frame, pid_t pid, bool rereads,
		    struct resolved_frame *resolved)
{
	struct attached_runtime *attached = find(runtimes, key_of(frame, pid));

	if (!attached)
		return;
	attached->ops->name(attached->process, frame, resolved);
	if (resolved->function || !rereads || clock__now_ms() < attached->read_ms + REREAD_MS)
		return;
	refresh(attached);
	attached->ops->name(attached->process, frame, resolved);
}

/* Detaches from the processes that have gone, or from ALL. */
static void sweep(struct runtimes *runtimes, bool all)
{
	struct attached_runtime *attached = runtimes->attached, *next;

	HASH_CLEAR(hh, runtimes->attached);
	for (; attached; attached = next) {
		next = attached->hh.next;
		if (all || procfs__is_gone(attached->pid)) {
			attached->ops->detach(attached->process);
			free(attached);
		} else {
			refresh(attached);
			HASH_ADD(hh, runtimes->attached, key, sizeof(attached->key), attached);
		}
	}
}

void runtimes__refresh(struct runtimes *runtimes)
{
	sweep(runtimes, false);
}

void runtimes__release(struct runtimes *runtimes)
{
	sweep(runtimes, true);
}
