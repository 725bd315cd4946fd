// SPDX-License-Identifier: GPL-2.0-only
#include "loader/probed-files.h"

#include "loader/model.h"

void target__list_observed(const struct target *target, struct pid_list *pids)
{
	if (target->cgroup_fd >= 0)
		procfs__list_cgroup(target->cgroup_fd, pids);
	else
		target__list_owners(target, pids);
}

static void list_processes(const void *target, struct pid_list *pids)
{
	target__list_observed(target, pids);
}

void bpf_loader__set_target(struct bpf_loader *loader, const struct target *target)
{
	struct probe_target who = { .arg = target };

	if (target->kind == TARGET_COMMAND)
		who.argv = target->workload.argv;
	else
		who.list_processes = list_processes;
	who.is_machine = target->kind == TARGET_CPUS && target->cgroup_fd < 0;
	probe_resolver__set_target(loader->resolver, &who);
}
