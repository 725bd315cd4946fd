/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_H
#define PERF_BPF_LOADER_MODEL_H

/* What the loader's phases share. An object has programs, and a program has hooks. */

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "kernel/ftrace.h"
#include "kernel/janitor.h"
#include "kernel/tracefs.h"
#include "loader/asm/splice.h"
#include "loader/bpf-loader.h"
#include "loader/codegen/bundle.h"
#include "loader/fixup/branches.h"
#include "loader/fixup/tracepoint-copy.h"
#include "loader/image/by-name.h"
#include "loader/image/image.h"
#include "loader/image/section.h"
#include "loader/query/aggregate-map.h"
#include "loader/query/parse.h"
#include "loader/watch/file-watch.h"
#include "loader/watch/scope.h"

#define PROBE_GROUP_NAME "perf_bpf_probe"
/* The sampling events that one perf_event program can be on. */
#define MAX_SAMPLING_EVENTS 16

/* A place where a program is attached, with books of its own: one event in perf.data. */
struct hook {
	struct program *program;
	char *name; /* "SYSTEM:NAME", for those that are recorded */
	u32 counters;

	struct probe_event *probe; /* or NULL */
	struct bundles bundles;
	size_t nr_sites;  /* those that the kernel took */
	int output_fd;    /* the map that takes the samples that we make; or -1 */
	int on_kept_fd;   /* see bpf_loader__kept_slot(); or -1 */
	bool has_mask;    /* its samples tell which arguments could not be read */
	bool wants_links; /* see loader/multi.h */
	const struct ftrace_calls *ftrace_calls;
	bool everywhere; /* a uprobe that is armed in every process */
	struct kprobe_stats stats_before;
	u64 runs_before;
	bool is_detached;
	u64 missed; /* until then */
	struct file_watch file_watch;

	/* A return probe that knows its call has a second hook, without a name, on the entry. */
	struct hook *entry, *exit;
	int calls_fd;            /* the return's; or -1 */
	struct forks_bpf *forks; /* copies those calls at a fork; or NULL */

	/* For lbr=yes. */
	int snapshots_fd, branch_output_fd; /* or -1 */
	struct evsel *branch_output;
	struct branches branches;

	/* For a one-line probe. */
	ARRAY(struct field) fields; /* one for each node of the filter */
	struct aggregate_map table;

	u32 tracepoint_id;
	struct tracepoint_layout layout;
	const char *why_shared; /* its verdict holds for all users of the tracepoint; or NULL */
	int prog_fd, link_fd;   /* or -1 */
	int witness_fd; /* a program that counts the hits that the other is not shown too; or -1 */

	/* Something other than the epilogue can drop a hit, so `passed` does not give `lost`. */
	bool shares_verdict;
	struct evsel *stored;          /* the one that perf.data lists */
	ARRAY(struct evsel *) sources; /* those that the kernel writes its samples to */
};

struct program {
	struct object *object;
	struct bpf_program *bpf;
	const char *section_name;
	struct section section;
	struct by_name by_name;
	ARRAY(struct hook *) hooks;

	/* For a one-line probe. */
	struct filter filter;
	ARRAY(int) glob_fds; /* one for each node; or -1 */

	/* From when libbpf has relocated it. */
	struct code code;
	struct code tail_code; /* the same as the target of a tail call */
	struct bpf_prog_load_opts load_opts;
	u32 spare_counters; /* perf_event programs: the first of MAX_SAMPLING_EVENTS */
};

struct map_term;

struct record_type {
	const char *map;
	u32 type_id;     /* or 0 */
	struct btf *btf; /* owned; NULL if the type is in the object's own BTF */
};

struct object {
	const struct event_spec *spec;
	struct image image;
	struct bpf_object *bpf;
	ARRAY(struct program *) programs;

	bool scope_all;
	ARRAY(struct map_term) map_terms;
	ARRAY(struct record_type) record_types;
	u32 nr_usdt_specs;
};

/* Either kind of map. The descriptor is -1 until the object is loaded. */
struct map_info {
	const char *name;
	u32 type, key_size, value_size, max_entries;
	int fd;
};

struct map_infos {
	struct map_info *v;
	size_t nr, cap;
};

struct outputs;

struct bpf_loader {
	struct bpf_loader_opts opts;
	const struct sampling *defaults;
	const struct target *target;
	ARRAY(struct object *) objects;
	/* Of all the objects, in order. */
	ARRAY(struct program *) programs;
	ARRAY(struct hook *) hooks;
	struct probe_resolver *resolver;

	struct state state;
	struct scope *scope;     /* NULL if no program needs it */
	int cgroup_fd, slots_fd; /* maps; or -1 */
	u64 cgroup_id;
	int weights_fd; /* or -1 */
	u32 slot_size;
	struct fetch function_from_task;
	struct ftrace_calls ftrace_calls; /* empty unless kprobes may be linked */
	struct nesting_bpf *nesting;      /* NULL without uretprobes */
	bool has_swap_guard;              /* see loader/watch/swap-guard.h */

	struct probe_group group; /* its name is empty if there are no probes */
	struct janitor janitor;
	struct outputs *outputs;
	struct printk *printk; /* or NULL */
};

/* The filter that is left to the kernel, or NULL. */
static inline const char *object__kernel_filter(const struct object *object)
{
	return object->spec->is_one_liner ? NULL : object->spec->filter;
}

#endif
