/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_GAPS_H
#define PERF_BPF_RUN_COVERAGE_GAPS_H

/* A gap is a reason why a process of the target could give no hits. Each is reported once. */

#include "loader/probed-files.h"

enum gap_kind {
	GAP_OTHER_COPY,   /* `detail` is its path */
	GAP_REPLACED,     /* it maps a newer or older file of the same path */
	GAP_OWN_FUNCTION, /* `detail` names the function and the file */
	GAP_STATIC,
	GAP_32_BIT,
	GAP_32_BIT_CALLS, /* `file` is NULL, and `detail` is the event */
	GAP_WRITABLE,
	GAP_SHARED,
	GAP_REMAPPED,
	GAP_DEADLY_COPY, /* remapped with a breakpoint that may still be there */
	GAP_MENDED_COPY, /* remapped with a breakpoint that we have taken out */
	GAP_NO_BREAKPOINT,
};

struct gap {
	enum gap_kind kind;
	const struct probed_file *file;
	const char *detail; /* or NULL */
	pid_t pid;          /* the first process */
	char comm[TASK_COMM_LEN];
	bool is_tentative; /* it matters only if no process at all maps the file */

	/* Private. */
	struct pid_list pids;
	size_t nr_told;
};

DEFINE_ARRAY(gaps, struct gap);

/* Gaps of one kind in one file are one gap, with several processes. */
void gaps__add(struct gaps *gaps, const struct gap *gap);
/* Tells of the new ones, and if AT_END also of those that have more processes by now. */
void gaps__tell(struct gaps *gaps, bool at_end);
/* Tentative gaps in FILE are real. Returns whether it has any gap. */
bool gaps__confirm(struct gaps *gaps, const struct probed_file *file);

struct json_object;
/* Adds the array "gaps" to ROOT, if any gap has been reported. */
void gaps__add_to_json(const struct gaps *gaps, struct json_object *root);
void gaps__release(struct gaps *gaps);

#endif
