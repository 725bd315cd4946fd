/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_FETCH_ENV_H
#define PERF_BPF_LOADER_CODEGEN_FETCH_ENV_H

/* What the code of a fetch may assume: its registers, its stack, and the hook that it is for. */

#include "loader/asm/insn.h"
#include "loader/shared/span-store.h"

/* The code finds the context in R6, leaves its result in R8, and keeps R7 and R9. */
#define FETCH_CTX R6
#define FETCH_RESULT R8
/* For a counted string. Any call overwrites it. */
#define FETCH_LENGTH R2
/* It uses the top of the stack: this much, or more if probe_event__fetch_stack() says so. */
#define FETCH_STACK_SIZE (8 * (FETCH_MAX_DEPTH + 1))

/* Where the end of a span finds what its start has kept: see loader/shared/span-store.h. */
struct saved_values {
	const struct span_store *store;
	int slot; /* of the stack, with a pointer to the record or NULL */
};

/* What the fetches of all hooks share. See loader/codegen/fetch-support.h. */
struct fetch_support {
	int workspaces_fd;   /* or -1; see loader/codegen/workspace.h */
	bool tells_time;     /* some fetch has $now */
	u64 clock_offset_ns; /* from the monotonic clock to that of the samples */
};

struct fetch_env {
	const struct probe_event *probe;
	const struct fetch_support *support;
	bool sleepable;      /* reads of user memory may fault pages in */
	bool mimics_tracefs; /* a read fails where that of the kernel's own fetch does */
	bool is_linked_kprobe;
	bool is_retprobe;         /* the sites have the kernel's return probe */
	struct lead_out lead_out; /* of sites that stand in for return instructions */
	/* For a return probe on user code, on kernels that cannot tell it its function; or NULL. */
	const struct fetch *function_from_task;
	/* From the task to the return address that the kernel has hidden last; or all zero. */
	struct fetch_op hidden_return[3];
	struct saved_values saved[NR_SPAN_KINDS];
	int computed_offset; /* on the stack, for FETCH_COMPUTED */
};

#endif
