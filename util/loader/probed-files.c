// SPDX-License-Identifier: GPL-2.0-only
#include "loader/probed-files.h"

#include "arch/arch.h"
#include "loader/model/loader.h"
#include "probe/resolver.h"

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

	who.is_machine = target->kind == TARGET_CPUS && target->cgroup_fd < 0;
	if (target->kind == TARGET_COMMAND || who.is_machine)
		who.argv = target->workload.argv;
	if (target->kind != TARGET_COMMAND)
		who.list_processes = list_processes;
	probe_resolver__set_target(loader->resolver, &who);
}

static struct probed_file *entry_for(struct probed_files *files, const struct probe_file *file)
{
	array__for_each(other, files) {
		if (other->file->st.st_dev == file->st.st_dev &&
		    other->file->st.st_ino == file->st.st_ino)
			return other;
	}
	array__add(files, { .file = file });
	return &files->v[files->nr - 1];
}

void bpf_loader__list_files(const struct bpf_loader *loader, struct probed_files *files)
{
	array__for_each(item, &loader->hooks) {
		struct hook *hook = *item;

		if (!hook__probe(hook))
			continue;
		array__for_each(file, &hook->probe.event->files) {
			struct probed_file *probed = entry_for(files, *file);

			if (hook->kind != HOOK_ENTRY)
				array__add(&probed->hooks, hook);
			array__for_each(site, &hook->probe.event->sites) {
				if (site->file == *file)
					array__add(&probed->sites, { site, hook__principal(hook) });
			}
		}
	}
}

void probed_files__release(struct probed_files *files)
{
	array__for_each(file, files) {
		array__release(&file->hooks);
		array__release(&file->sites);
	}
	array__release(files);
}

bool hook__covers_target(const struct hook *hook, const struct target *target)
{
	return !__atomic_load_n(&hook->tally.is_detached, __ATOMIC_ACQUIRE) &&
	       (target->kind == TARGET_CPUS || (target->inherit && hook->out.stored->attr.inherit));
}

bool hook__has_uretprobes(const struct hook *hook)
{
	return hook__is_uprobe(hook) && probe_event__has_retprobes(hook__probe(hook));
}

static bool is_native_syscall(const struct hook *hook)
{
	const char *function = NULL;

	if (hook->kind == HOOK_PROBE && !hook__is_uprobe(hook))
		function = hook->probe.event->sites.v[0].function;
	else if (hook->kind == HOOK_LINK)
		function = hook->program->section.target;
	return hook__is_syscall_tracepoint(hook) ||
	       (function && text__after(function, ARCH_SYSCALL_PREFIX));
}

const char *bpf_loader__find_native_syscall(const struct bpf_loader *loader)
{
	array__for_each(hook, &loader->hooks) {
		if (is_native_syscall(*hook))
			return hook__label(*hook);
	}
	return NULL;
}

struct error *bpf_loader__hold_past_probes(const struct bpf_loader *loader, int fd, u32 number)
{
	return janitor__hold(&loader->janitor, fd, JANITOR_LAST | number);
}

void bpf_loader__release_held(const struct bpf_loader *loader, u32 number)
{
	janitor__release(&loader->janitor, JANITOR_LAST | number);
}
