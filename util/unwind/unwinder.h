/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_UNWINDER_H
#define PERF_BPF_UNWIND_UNWINDER_H

/*
 * The user-space half of unwinding. It follows the target's mappings, gives the BPF programs the
 * tables that they ask for, and finishes the stacks that they could not.
 */

#include "event/evsel.h"
#include "event/target.h"
#include "kernel/small-btf.h"
#include "machine/spaces.h"
#include "unwind/table-maps.h"

struct unwinder {
	struct stacks_bpf *skel;
	struct small_btf btf; /* from open to load */
	struct binaries binaries;
	struct spaces spaces;
	u64 tidied_ms;
};

/* A stack in one piece, laid out as the programs send it. */
struct whole_stack {
	struct stack_record record;
	__u64 frames[STACK_MAX_FRAMES];
};

/* Opens the programs, with none chosen for loading, for the caller to set up through `skel`. */
struct error *unwinder__open(struct unwinder *unwinder);
struct error *unwinder__load(struct unwinder *unwinder);
void unwinder__release(struct unwinder *unwinder);

/*
 * Call it once the target's mappings are being reported and before samples are. It reads those of
 * running tasks, or loads the tables that a command will start with.
 */
void unwinder__prepare(struct unwinder *unwinder, const struct target *target);
/* Takes any record of EVSEL, whose clock must be CLOCK_MONOTONIC. */
void unwinder__note(struct unwinder *unwinder, const struct perf_event_header *record,
		    const struct evsel *evsel);
/* All mappings that are older than COPY must have been noted. */
void unwinder__finish(struct unwinder *unwinder, const struct stack_copy *copy,
		      struct whole_stack *stack);
/* Now and then, frees what belongs to processes that have gone. Call it with nothing pending. */
void unwinder__tidy(struct unwinder *unwinder);

#endif
