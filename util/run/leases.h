/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_LEASES_H
#define PERF_BPF_RUN_LEASES_H

/*
 * Takes the probes off a file before it is overwritten in place, as by cp. A uprobe is an inode, an
 * offset and a saved instruction, so in the new content it would break whatever lies there.
 */

#include "loader/probed-files.h"
#include "run/max-rate.h"

struct lease;

/* A zeroed one holds none. */
struct leases {
	ARRAY(struct lease) files;
	const struct bpf_loader *loader;
	struct rate_guard *guard;
	pthread_t thread;
	bool running, must_stop;
};

/*
 * Once the programs are loaded. From here on, a writer waits. Fails if a file has changed already.
 */
struct error *leases__take(struct leases *leases, const struct probed_files *files,
			   const struct bpf_loader *loader);
/* Once GUARD has started: detaches through it, in a thread, and lets the writer go on. */
struct error *leases__watch(struct leases *leases, struct rate_guard *guard);
/*
 * In place of leases__watch(), for probes that cannot be detached: the path of a file that is to be
 * overwritten, or NULL. The writer waits until the run has ended.
 */
const char *leases__find_broken(struct leases *leases);
/* Call it before the hits are totalled. A writer then waits until the probes are gone. */
void leases__stop(struct leases *leases);
void leases__release(struct leases *leases);

#endif
