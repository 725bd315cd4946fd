/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_JANITOR_H
#define PERF_BPF_KERNEL_JANITOR_H

/*
 * A process that outlives the run, however that ends, and takes its probes down. Closing a probe's
 * last descriptor takes the kernel about 0.1 s, so the janitor holds those, and the user does not
 * wait. The run has copies until its end, and does the work itself if the janitor has died.
 */

#include <sys/types.h>

#include "kernel/probe-group.h"

/* What an owner with this bit holds is closed only once all earlier closes have finished. */
#define JANITOR_LAST (1U << 31)
/*
 * Added to the owner of a tracepoint's event. The kernel takes some 40 ms to close each, under a
 * lock that every use of trace events needs. So at the end of a run, a long list of them is closed
 * after all else, and pauses while other runs are being set up. Their programs are switched off by
 * then.
 */
#define JANITOR_TRACEPOINT (1U << 30)

struct janitor {
	pid_t pid; /* 0 before the start */
	int socket;
	const struct probe_group *group; /* or NULL */
	struct held_fds *copies;
};

/*
 * When the run ends, the janitor first zeroes *SWITCH, a word of shared memory, and last removes
 * GROUP, unless that is NULL.
 */
struct error *janitor__start(struct janitor *janitor, const struct probe_group *group,
			     volatile u32 *shared_switch);
/* The janitor gets a copy of FD. OWNER is any number. */
struct error *janitor__hold(const struct janitor *janitor, int fd, u32 owner);
/*
 * Has the janitor open the trace event with this ID, and hold that too. The first open enables the
 * event's kprobes, which may take seconds and cannot be interrupted.
 */
struct error *janitor__open_event(const struct janitor *janitor, u32 event_id, u32 owner);
/* Waits briefly for that open to end, in success or failure. Returns false if it has not ended. */
bool janitor__has_opened(const struct janitor *janitor);
/* Has the janitor close the descriptors of OWNER now. */
void janitor__release(const struct janitor *janitor, u32 owner);
/* Tells it that the run has ended. */
void janitor__finish(struct janitor *janitor, bool wait);

#endif
