/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_MODEL_REQUEST_H
#define PERF_BPF_PROBE_MODEL_REQUEST_H

/* What the probe layer is asked: a definition, and who is going to run the code. */

#include "kernel/procfs.h"

struct probe_event;

/* Where a point is looked for if no file is named. */
enum probe_space {
	PROBE_SPACE_ANY, /* the kernel, and then the target's files */
	PROBE_SPACE_KERNEL,
	PROBE_SPACE_USER,
};

struct probe_request {
	const char *definition; /* "[[GROUP:]EVENT=]POINT [ARG...]" */
	const char *exec;       /* a path, a program in $PATH or a library's short name; or NULL */
	const char *module;     /* a module's name or path; or NULL */
	/* For a tracepoint, the text of its format file; the point is then only a name. Else NULL.
	 */
	const char *tracepoint_format;
	enum probe_space space;
	bool no_inlines;
	bool exact_symbol; /* the symbol of that name alone: no clones, no inlined instances */
	bool is_syscall;   /* the point is the wrapper of one, and the arguments are the call's */
	bool no_pairing;   /* the program could not run the code that paired return sites need */

	struct probe_event *event; /* the result, which the caller then owns */
};

/* Who is going to run the probed code. A zeroed one is nobody in particular. */
struct probe_target {
	char *const *argv; /* of a command that is yet to start; or NULL */
	/* Appends the processes that are running; or NULL. */
	void (*list_processes)(const void *arg, struct pid_list *pids);
	const void *arg;
	bool is_machine; /* those are all the processes of the machine */
};

struct probe_resolver_opts {
	const char *vmlinux; /* or NULL to search the usual places */
	const char *command; /* the program that the target is to run, without a PID; or NULL */
	pid_t pid;           /* names mean what they mean to this process; or 0 */
	/* Nothing will be attached, so a vmlinux or a module need not be the running one. */
	bool offline;
};

#endif
