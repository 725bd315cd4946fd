/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_RUNTIMES_H
#define PERF_BPF_MACHINE_RUNTIMES_H

/* The runtimes that are attached to processes, and the table of all that exist. */

#include "machine/runtime.h"

/* A zeroed one has none. */
struct runtimes {
	struct attached_runtime *attached;
};

/* The enum runtime_number of the runtime that DSO holds; or 0. */
u32 runtime__detect(struct dso *dso);

/* Attaches the runtime that FRAME is of, unless that is done. The perf map takes addresses. */
void runtimes__attach(struct runtimes *runtimes, struct frame frame, pid_t pid, pid_t inner_pid);
/*
 * Leaves RESOLVED alone if that runtime is not attached. With REREADS, a frame without a name makes
 * the runtime read its names again, at most once a second.
 */
void runtimes__name(struct runtimes *runtimes, struct frame frame, pid_t pid, bool rereads,
		    struct resolved_frame *resolved);
/* Forgets all names, and detaches from the processes that have gone. */
void runtimes__refresh(struct runtimes *runtimes);
void runtimes__release(struct runtimes *runtimes);

#endif
