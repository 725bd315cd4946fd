// SPDX-License-Identifier: GPL-2.0-only
#include "loader/uretprobe.h"

#include "base/log.h"
#include "kernel/btf.h"
#include "loader/shared/span-store.h"

#define PATH_LENGTH 3

/* Fills OPS with the reads that lead from a task along PATH; false if this kernel has none. */
static bool find_path(const char *const path[PATH_LENGTH][2], struct fetch_op ops[PATH_LENGTH])
{
	struct fetch_op found[PATH_LENGTH];

	for (size_t i = 0; i < PATH_LENGTH; i++) {
		found[i] = (struct fetch_op){ FETCH_READ_KERNEL, 8,
					      kernel_btf__offset(path[i][0], path[i][1]) };
		if (found[i].value < 0)
			return false;
	}
	memcpy(ops, found, sizeof(found));
	return true;
}

struct error *uretprobe__find_function(struct fetch *fetch)
{
	static const char *const path[PATH_LENGTH][2] = {
		{ "task_struct", "utask" },
		{ "uprobe_task", "vaddr" },
		{ "uprobe_dispatch_data", "bp_addr" },
	};
	struct fetch_op ops[PATH_LENGTH];

	if (fetch->ops.nr)
		return NULL;
	if (!kernel_btf__get())
		return error__errno("cannot read the kernel's BTF");
	/* A kernel that has changed these is new enough to tell the program itself. */
	if (!find_path(path, ops))
		return NULL;
	for (size_t i = 0; i < PATH_LENGTH; i++)
		array__add(&fetch->ops, ops[i]);
	return NULL;
}

/* Another tool may have the return probe that hides it. */
static struct error *find_hidden_return(struct fetch_env *env)
{
	static const char *const path[PATH_LENGTH][2] = {
		{ "task_struct", "utask" },
		{ "uprobe_task", "return_instances" },
		{ "return_instance", "orig_ret_vaddr" },
	};

	if (!kernel_btf__get())
		return error__errno("cannot read the kernel's BTF");
	if (!find_path(path, env->hidden_return))
		pr_warning("this kernel keeps return addresses in an unknown way, so the returns "
			   "of tail calls may be missed");
	return NULL;
}

/* The hook of the return probe, which is HOOK itself unless that is an entry. */
static const struct probe_hook *return_of(const struct hook *hook)
{
	return hook->kind == HOOK_ENTRY ? &hook->probe.exit->probe : &hook->probe;
}

/* After a tail call, two calls are under way at one stack pointer. */
static bool may_chain_calls(const struct probe_event *returns)
{
	if (!returns->is_user || !returns->entry || returns->entry->sites.nr == 1)
		return false;
	array__for_each(site, &returns->sites) {
		if (site->ret.is_paired || probe_site__is_retprobe(returns, site))
			return true;
	}
	return false;
}

static bool has_return_instructions(const struct probe_event *returns)
{
	array__for_each(site, &returns->sites) {
		if (site->ret.on_instruction || site->ret.is_paired)
			return true;
	}
	return false;
}

bool hook__maps_sites_to_calls(const struct hook *hook)
{
	array__for_each(site, &hook->probe.event->sites) {
		if (site->ret.call_addr)
			return may_chain_calls(return_of(hook)->event);
	}
	return false;
}

static struct error *create_starts(const struct bundle *bundle, int *fd)
{
	__autofree struct call_starts *starts = xzalloc(sizeof(*starts));
	u32 key = 0;

	array__for_each(item, &bundle->sites) {
		const struct probe_site *site = *item;

		starts->distances[site->file_off % ARRAY_SIZE(starts->distances)] =
			(s32)(site->addr - (site->ret.call_addr ?: site->addr));
	}
	TRY(state__create_map("perf_bpf_starts", sizeof(*starts), fd));
	if (bpf_map_update_elem(*fd, &key, starts, BPF_ANY) < 0)
		return error__errno("cannot fill the map of the functions' entries");
	return NULL;
}

struct error *hook__describe_returns(const struct hook *hook, struct wrapping *wrapping,
				     int *starts_fd)
{
	const struct probe_event *returns = return_of(hook)->event;
	const struct bundle *bundle = wrapping->bundle;

	wrapping->env.is_retprobe = bundle->is_retprobe;
	wrapping->env.lead_out = bundle->lead_out;
	if (!returns->is_retprobe && !returns->entry)
		return NULL;
	wrapping->stores[SPAN_CALL] = &return_of(hook)->calls;
	wrapping->calls = (struct call_matching){
		.by_function = may_chain_calls(returns),
		.by_context = !returns->is_go && has_return_instructions(returns),
		.by_goroutine = returns->is_go,
		.has_starts =
			returns->entry && !bundle->has_no_entry && hook__maps_sites_to_calls(hook),
	};
	if (wrapping->calls.by_context && returns->entry && bundle == hook->probe.bundles.v)
		TRY(find_hidden_return(&wrapping->env));
	if (wrapping->calls.has_starts)
		TRY(create_starts(bundle, starts_fd));
	wrapping->maps.starts = *starts_fd;
	return NULL;
}

bool hook__has_paired_sites(const struct hook *hook)
{
	array__for_each(site, &hook->probe.event->sites) {
		if (site->ret.is_paired)
			return true;
	}
	return false;
}
