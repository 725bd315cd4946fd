/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_STACK_COUNTS_H
#define PERF_BPF_RUN_STACK_COUNTS_H

/*
 * The source that gives the recorder's programs the unwinder, for the IDs of their stacks: see
 * bpf_skel/stack-id.h. It does nothing unless some program takes those.
 */

#include "profile/periods.h"
#include "run/recorder.h"
#include "run/tracker.h"

struct stack_counts {
	struct source source;
	struct recorder *recorder;
	/* For a profile, the owner sets these two, but for `caller_fds` and the counter. */
	struct stack_id_opts ids;
	struct periods *periods;

	struct stack_counter *counter; /* or NULL */
	struct tracker tracker;        /* only if the recorder has no tracking event */
};

/* It must be the source right after RECORDER. */
void stack_counts__init(struct stack_counts *counts, struct recorder *recorder);
/* A whole run of RECORDER, with the stacks that it needs. Returns the exit status. */
int run_with_stacks(struct recorder *recorder);

#endif
