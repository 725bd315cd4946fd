/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_HOOK_H
#define PERF_BPF_LOADER_MODEL_HOOK_H

/*
 * A place where a program is attached, with counters of its own. Most hooks are one event in
 * perf.data.
 */

#include "bpf_skel/stack-id.h"
#include "kernel/ftrace.h"
#include "kernel/probe-group.h"
#include "loader/codegen/wrapping.h"
#include "loader/fixup/branches.h"
#include "loader/model/program.h"
#include "loader/plan/plan.h"
#include "loader/watch/file-watch.h"
#include "loader/watch/forks.h"

/* For HOOK_PROBE and HOOK_ENTRY. */
struct probe_hook {
	struct probe_event *event; /* an entry borrows it from the event of its return */
	struct bundles bundles;
	bool everywhere;                         /* its uprobes are installed in every process */
	const struct ftrace_calls *ftrace_calls; /* for kprobes on links */
	struct file_watch file_watch;

	/* A return probe that needs its call has a second hook, without a name, on the entry. */
	struct hook *entry, *exit; /* each points to the other; else NULL */
	struct span_store calls;   /* the return's */
	struct forks_bpf *forks;   /* the return's; or NULL */
};

struct tracepoint_hook {
	u32 id;
	struct probe_event *event; /* what its section lists, and what its query needs */
	struct tracepoint_layout layout;
	int counter_fd; /* a raw tracepoint's program that counts the skipped hits too; or -1 */
};

/* Where its hits go. A descriptor is -1 unless the plan calls for that map. */
struct hook_output {
	struct evsel *stored;          /* the event that perf.data lists */
	ARRAY(struct evsel *) sources; /* those that the kernel writes its samples to */
	int samples_fd;                /* the map that takes the samples that we make */
	int kept_fd;                   /* see bpf_loader__kept_slot() */

	/* For JOIN_BRANCHES. */
	int snapshots_fd, branch_output_fd;
	struct evsel *branch_output;
	struct branches branches;
};

/* What the summary needs besides the counters in BPF. */
struct hook_tally {
	size_t nr_sites; /* those that the kernel took */
	struct kprobe_stats stats_before;
	u64 runs_before;
	u64 muted_ns; /* when its own gate was closed, to detach it; or 0 */
	bool is_detached;
	u64 missed; /* until then */
	/* Something other than the epilogue can drop a hit, so `passed` does not give `lost`. */
	bool shares_verdict;
};

struct hook {
	enum hook_kind kind;
	union {
		struct probe_hook probe;
		struct tracepoint_hook tracepoint;
	};
	struct program *program;
	struct span_args span_args; /* for a side of a span */
	bool is_start_too;          /* for an end: a start has one of its places */
	struct bound_query *query;  /* the program's, or its table; NULL on an entry */
	char *name;                 /* "SYSTEM:NAME", or NULL; but see hook__event_name() */
	u32 counters;               /* its index in the state */

	struct hook_facts facts; /* an entry has none: see those of its return */
	struct body_stack stack;
	struct hook_plan plan;

	int prog_fd, link_fd; /* or -1; a probe's are in its bundles */
	struct hook_output out;
	struct hook_tally tally;
};

struct hook *program__add_hook(struct program *program, enum hook_kind kind);
void program__delete_with_hooks(struct program *program);

/* The arguments of a probe or of a tracepoint; NULL for any other kind. */
struct probe_event *hook__values(const struct hook *hook);
/* The same, but NULL too for a tracepoint whose samples are its own records. */
struct probe_event *hook__fields(const struct hook *hook);

/* For code that deals with every kind: these give NULL, or no bundles, where a kind has none. */
struct probe_event *hook__probe(const struct hook *hook);
const struct bundles *hook__bundles(const struct hook *hook);
struct hook *hook__entry(const struct hook *hook);
const struct aggregate_map *hook__table(const struct hook *hook);

/* The hook whose facts these hits go by: for an entry, that of the return. */
struct hook *hook__owner(const struct hook *hook);
/* The hook whose event these hits belong to: for any part of a span, its first end. */
struct hook *hook__principal(const struct hook *hook);
/* Appends HOOK, which is a principal, and all the others that belong to its event. */
void hook__list_parts(struct hook *hook, struct hook_list *parts);
/* That of its event; NULL if it is not recorded. */
const char *hook__event_name(const struct hook *hook);
bool hook__starts_span(const struct hook *hook);
bool hook__ends_span(const struct hook *hook);
/* For an end or a return probe: where the spans that it would end are. */
const struct span_store *hook__open_store(const struct hook *hook);
enum stack_caller hook__stack_caller(const struct hook *hook);
bool hook__is_uprobe(const struct hook *hook);
bool hook__is_syscall_tracepoint(const struct hook *hook);
bool hook__counts_by_function(const struct hook *hook);
/* Whether its samples tell which arguments could not be read. */
bool hook__has_failure_mask(const struct hook *hook);
/*
 * Of the hits that the body keeps, the epilogue samples one in so many; or 0 for all. A table has
 * no samples, and a tail call never comes back to the epilogue.
 */
u64 hook__period(const struct hook *hook, const struct sampling *defaults);
/* Closes our descriptors of its links. */
void hook__close_links(struct hook *hook);

#endif
