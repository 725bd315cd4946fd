/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_LOADER_H
#define PERF_BPF_LOADER_MODEL_LOADER_H

/* The inside of a loader, which its phases share. Others use loader/bpf-loader.h. */

#include "event/target.h"
#include "kernel/janitor.h"
#include "loader/model/hook.h"
#include "loader/model/opts.h"
#include "loader/watch/nesting.h"
#include "loader/watch/scope.h"
#include "probe/resolver.h"

struct outputs;
struct printk;

struct bpf_loader {
	struct bpf_loader_opts opts;
	const struct sampling *defaults;
	const struct target *target;
	struct probe_resolver *resolver;

	/* In the order of the command line. The loader owns the objects, the queries and the spans.
	 */
	ARRAY(struct object *) objects;
	ARRAY(struct program *) programs;
	ARRAY(struct span *) spans;
	ARRAY(struct hook *) hooks;

	/* What the code of all hooks shares. A descriptor is -1 if no hook needs that map. */
	struct state state;
	struct scope *scope; /* or NULL */
	int cgroup_fd, slots_fd;
	int unwinder_fds[NR_STACK_CALLERS]; /* see bpf_loader__unwinder_slot() */
	u64 cgroup_id;
	u32 slot_size;
	u64 paused_ns;    /* when the gate was closed, if it has been open and is not now */
	bool has_counted; /* the gate has been open */
	ARRAY(struct table_store *) stores; /* owned */
	struct fetch_support fetch_support;

	/* What has been learned about the kernel. */
	struct fetch function_from_task;
	struct ftrace_calls ftrace_calls; /* empty unless kprobes may be linked */
	bool has_swap_guard;              /* see loader/watch/swap-guard.h */

	struct nesting_bpf *nesting; /* NULL without uretprobes */
	struct probe_group group;    /* its name is empty if there are no probes */
	struct janitor janitor;
	struct outputs *outputs;
	struct printk *printk; /* or NULL */
};

#endif
