// SPDX-License-Identifier: GPL-2.0-only
#include "loader/hook-maps.h"

#include <bpf/bpf.h>
#include <sys/stat.h>

#include "kernel/cpus.h"
#include "loader/codegen/branch-code.h"
#include "loader/codegen/fetch-support.h"
#include "loader/reach.h"
#include "loader/shared/format.h"
#include "loader/shared/span-store.h"
#include "loader/uretprobe.h"

static struct error *create_cgroup_map(struct bpf_loader *loader)
{
	struct stat directory;
	u32 key = 0;

	if (fstat(loader->target->cgroup_fd, &directory) < 0)
		return error__errno("cannot examine the cgroup");
	loader->cgroup_id = directory.st_ino;
	loader->cgroup_fd = bpf_map_create(BPF_MAP_TYPE_CGROUP_ARRAY, "perf_bpf_cgroup",
					   sizeof(key), sizeof(int), 1, NULL);
	if (loader->cgroup_fd < 0 ||
	    bpf_map_update_elem(loader->cgroup_fd, &key, &loader->target->cgroup_fd, 0) < 0)
		return error__hint(error__errno("cannot limit the programs to the cgroup"),
				   "it must be in the unified hierarchy (cgroup2)");
	return NULL;
}

struct error *bpf_loader__create_state(struct bpf_loader *loader)
{
	const struct target *target = loader->target;
	u32 nr_counters = loader->hooks.nr;

	array__for_each(program, &loader->programs) {
		(*program)->spare_counters = nr_counters;
		if ((*program)->section.kind == SECTION_PERF_EVENT)
			nr_counters += MAX_SAMPLING_EVENTS;
	}
	TRY(state__create(&loader->state, nr_counters));
	for (u32 cpu = 0; cpu < loader->state.nr_cpus; cpu++)
		state__block(&loader->state, cpu)->outside =
			cpu_list__find(&target->cpus, (int)cpu) < 0;
	return target->cgroup_fd >= 0 ? create_cgroup_map(loader) : NULL;
}

/* Returns 0 if the epilogue can have no samples or keys to make for it. */
static u32 slot_size_for(const struct hook *hook)
{
	u32 size = 0;

	if (hook__starts_span(hook))
		return 0;
	if (hook__table(hook))
		size = hook__table(hook)->store->key_size;
	else if (hook->kind != HOOK_ENTRY && hook_facts__may_build_samples(&hook->facts))
		size = format__max_size(hook__fields(hook));
	else if (hook->kind == HOOK_TRACEPOINT)
		size = tracepoint_layout__max_size(&hook->tracepoint.layout);
	return size ? round_up(PROLOGUE_SLOT_HEADER + size, 64U) : 0;
}

struct error *bpf_loader__create_shared_maps(struct bpf_loader *loader)
{
	array__for_each(hook, &loader->hooks) {
		if (!loader->scope && hook__needs_marks(loader, *hook))
			TRY(scope__new(&loader->state, &loader->scope));
		loader->slot_size = max(loader->slot_size, slot_size_for(*hook));
	}
	array__for_each(span, &loader->spans)
		TRY(span_store__create(&(*span)->store, SPAN_KEYED, (*span)->kept,
				       span_key__size(&(*span)->key)));
	if (!loader->slot_size)
		return NULL;
	return state__create_map("perf_bpf_slots",
				 (size_t)loader->state.nr_cpus * PROLOGUE_SLOTS_PER_CPU *
					 loader->slot_size,
				 &loader->slots_fd);
}

static struct error *create_output_map(const struct bpf_loader *loader, int *fd)
{
	*fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "perf_bpf_output", sizeof(u32),
			     sizeof(int), loader->state.nr_cpus, NULL);
	return *fd < 0 ? error__errno("cannot create a map for the samples") : NULL;
}

/* The unwinder is a program of its own, which the run puts in this array. */
static struct error *create_unwinder_slot(int *fd)
{
	if (*fd < 0)
		*fd = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "perf_bpf_unwind", sizeof(u32),
				     sizeof(int), 1, NULL);
	return *fd < 0 ? error__errno("cannot create a map for the unwinder") : NULL;
}

static struct error *create_call_map(struct hook *hook)
{
	struct probe_hook *probe = &hook->probe;

	TRY(span_store__create(&probe->calls, SPAN_CALL, probe->event->entry,
			       sizeof(struct call_key)));
	return hook__has_paired_sites(hook) ? fork_watch__start(probe->calls.fd, &probe->forks) :
					      NULL;
}

struct error *hook__create_maps(struct bpf_loader *loader, struct hook *hook)
{
	const struct hook_plan *plan = &hook->plan;

	if (hook__values(hook))
		TRY(fetch_support__add(&loader->fetch_support, hook__values(hook), loader->defaults,
				       loader->state.nr_cpus));
	if (hook_plan__calls_unwinder(plan))
		TRY(create_unwinder_slot(&hook->out.kept_fd));
	if (plan->joins & JOIN_STACK_ID)
		TRY(create_unwinder_slot(&loader->unwinder_fds[hook__stack_caller(hook)]));
	if (hook->query)
		TRY(bound_query__create_maps(hook->query));
	if (plan->joins & JOIN_BRANCHES) {
		TRY(create_output_map(loader, &hook->out.branch_output_fd));
		TRY(state__create_map("perf_bpf_lbr", branch_code__map_size(loader->state.nr_cpus),
				      &hook->out.snapshots_fd));
	}
	if (plan->joins & JOIN_CALL)
		TRY(create_call_map(hook));
	return plan->owns_record && !hook__starts_span(hook) ?
		       create_output_map(loader, &hook->out.samples_fd) :
		       NULL;
}
