/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_MACHINE_H
#define PERF_BPF_MACHINE_MACHINE_H

/*
 * The observed machine: what each process had mapped and when, the files behind those mappings,
 * the kernel's symbols, and the language runtimes. A run has one, fed by its one tracking event.
 * The unwinder asks it for files, and machine/resolve.h asks it for names.
 */

#include "event/evsel.h"
#include "machine/files.h"
#include "machine/kernel-symbols.h"
#include "machine/runtimes.h"
#include "machine/spaces.h"

/* A zeroed one knows nothing. */
struct machine {
	struct mapped_files files;
	struct spaces spaces;
	struct kernel_symbols kernel;
	struct runtimes runtimes;

	/*
	 * Set by the owner of the tracking event: gives machine__note() all that is in its rings.
	 */
	void (*feed)(void *arg);
	void *feed_arg;
	/*
	 * Tasks outside our PID namespace all have the number 0. This takes them for one process.
	 */
	bool follows_pid_0;

	u64 fed_ns; /* the mappings up to this time are known */
	u64 nr_lost_records;
	u64 tidied_ms;

	/* What the last machine__resolve() returned. */
	ARRAY(struct resolved_frame) resolved;
	struct strlist inlined_names;
};

void machine__release(struct machine *machine);

/* Takes any record of EVSEL that is not a sample, in any order. */
void machine__note(struct machine *machine, const struct perf_event_header *record,
		   const struct evsel *evsel);
/* Takes the records that have come since the last call. */
void machine__feed(struct machine *machine);

/* Reads what PID has mapped from /proc, as of TIME_NS. FN, unless NULL, is given each file. */
void machine__scan(struct machine *machine, pid_t pid, u64 time_ns, mapped_file_fn *fn, void *arg);

/* Lets go of what only times before BEFORE_NS need, and of processes that have long been gone. */
void machine__forget(struct machine *machine, u64 before_ns);
/*
 * Does that every few seconds, by the monotonic clock. Call it when no stack waits to be handled.
 */
void machine__tidy(struct machine *machine);
/* Names that are looked up from now on come from the kernel's and the runtimes' current lists. */
void machine__expire_names(struct machine *machine);

#endif
