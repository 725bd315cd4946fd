/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_COVERAGE_H
#define PERF_BPF_RUN_COVERAGE_COVERAGE_H

/*
 * Checks that the target runs the pages that were probed, and says which process does not, and why.
 * A uprobe is in one inode, and only in the private, read-only mappings of it.
 */

#include "run/coverage/gaps.h"

struct coverage;

/*
 * With the events open, and TRACKING enabled if it is open. Looks at the processes that are
 * running. NULL if the run has nothing to check; the other calls accept that, but for
 * coverage__note().
 */
struct coverage *coverage__start(const struct probed_files *files, const struct bpf_loader *loader,
				 const struct evlist *evlist, const struct evsel *tracking);
void coverage__delete(struct coverage *coverage);

/* Takes the records of the tracking event. */
void coverage__note(struct coverage *coverage, const struct perf_event_header *record,
		    const struct evsel *evsel);
/* After each pass over the rings. It takes little time, whatever the size of the target. */
void coverage__check(struct coverage *coverage);
/* After the last pass, with the probes still attached. Returns all the gaps, or NULL. */
const struct gaps *coverage__finish(struct coverage *coverage, bool lost_records);

#endif
