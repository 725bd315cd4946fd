/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_UNWINDER_H
#define PERF_BPF_UNWIND_UNWINDER_H

/*
 * The unwinder as a whole: it loads the BPF programs, gives them the tables that they ask for, and
 * hands over their stacks, after finishing those that they could not. bpf_skel/unwind-walk.h
 * explains the walk.
 */

#include "event/target.h"
#include "machine/machine.h"
#include "unwind/stack-rings.h"
#include "unwind/table-maps.h"

/* RECORD's frames follow it. IS_REPLAYED if it was finished in user space. */
typedef void unwinder_stack_fn(const struct stack_record *record, bool is_replayed, void *arg);

/* A zeroed one can be released. It must not move once it is open. */
struct unwinder {
	struct machine *machine;
	struct stack_programs programs;
	struct table_maps maps;
	struct stack_rings rings;
	bool want_addresses;
	unwinder_stack_fn *fn;
	void *arg;
};

/* MACHINE is borrowed, and its records must have the monotonic clock. */
struct error *unwinder__open(struct unwinder *unwinder, struct machine *machine,
			     const struct stack_programs_opts *opts, unwinder_stack_fn *fn,
			     void *arg);
void unwinder__release(struct unwinder *unwinder);

/*
 * Call it once the target's mappings are being reported and before samples are. It reads those of
 * running tasks, or loads the tables that a command will start with.
 */
void unwinder__prepare(struct unwinder *unwinder, const struct target *target);

#endif
