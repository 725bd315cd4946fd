/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_RUNTIME_H
#define PERF_BPF_MACHINE_RUNTIME_H

/* What a language runtime provides to have its frames named. bpf_skel/runtimes.h lists them. */

#include "machine/resolved-frame.h"
#include "symbol/dso.h"

struct runtime_ops {
	/* Whether the runtime is in this file. It is asked once for each version of each file. */
	bool (*detect)(struct dso *dso);
	/*
	 * Returns the state for one process. It is called when the first of the runtime's frames
	 * arrives from there, so the process is likely to be alive. INNER_PID is its number in its
	 * own PID namespace, or 0 if that is not known.
	 */
	void *(*attach)(pid_t pid, pid_t inner_pid);
	/* Fills in what it can. The strings must last until the next call for this process. */
	void (*name)(void *process, struct frame frame, struct resolved_frame *resolved);
	/* Forgets the names that it has read, as there may be newer ones. It may be NULL. */
	void (*refresh)(void *process);
	void (*detach)(void *process);
};

#endif
