// SPDX-License-Identifier: GPL-2.0-only
#include "loader/multi.h"

#include <sys/stat.h>

#include "arch/abi.h"
#include "arch/regs.h"
#include "base/log.h"
#include "kernel/features.h"
#include "kernel/multi-link.h"
#include "kernel/privilege.h"
#include "loader/shared/format.h"

/*
 * A link does not follow a process's children, so its uprobes must be installed in every process.
 * That harms nobody else if the file is a program and only the target runs it. From inside a PID
 * namespace we cannot see whether others do.
 */
static bool is_targets_own(const struct target *target, const struct probe_file *file)
{
	__autoarray struct pid_list all = { 0 };
	__autoarray struct pid_list targets = { 0 };

	if (!file->is_program || !procfs__in_initial_pid_namespace() || target->tids.nr)
		return false;
	if (target->kind == TARGET_TASKS)
		target__list_processes(target, &targets);
	procfs__list_processes(&all);
	array__for_each(pid, &all) {
		if (procfs__may_run(*pid, &file->st, basename(file->path)) &&
		    !pid_list__has(&targets, *pid))
			return false;
	}
	return true;
}

static bool spares_others(const struct bpf_loader *loader, const struct hook *hook)
{
	const struct target *target = loader->target;

	if (target->kind == TARGET_CPUS || hook->probe.everywhere)
		return true;
	array__for_each(file, &hook->probe.event->files) {
		if (!target->inherit || !is_targets_own(target, *file))
			return false;
	}
	return true;
}

struct error *hook__gather_link_facts(struct bpf_loader *loader, struct hook *hook)
{
	const struct probe_event *probe = hook->probe.event;
	struct hook_facts *facts = &hook->facts;

	TRY(kernel__check_feature(probe->is_user ? KERNEL_UPROBE_LINKS : KERNEL_KPROBE_LINKS,
				  &facts->links.are_supported));
	hook->probe.ftrace_calls = &loader->ftrace_calls;
	if (!facts->links.are_supported)
		return NULL;
	if (!probe->is_user && !probe->is_retprobe) {
		__cleanup(error__deletep) struct error *err =
			loader->ftrace_calls.nr ? NULL : ftrace_calls__read(&loader->ftrace_calls);

		facts->links.functions_are_listed = !err;
	}
	if (!probe->is_user || facts->options.multi == SECTION_MULTI_YES)
		return NULL;
	facts->links.spare_others = spares_others(loader, hook);
	if (!facts->links.spare_others && probe->sites.nr >= 5 * PLAN_MANY_UPROBES)
		pr_notice(
			"%s: creating %zu probes will take a while; multi=yes is quick, but slows every process that uses '%s'",
			hook->name, probe->sites.nr, probe->path);
	return NULL;
}

/* The function tracer need not save other registers than these. */
static bool uses_only_arguments(const struct probe_event *probe, const struct probe_site *site)
{
	for (size_t i = 0; i < probe->args.nr; i++) {
		array__for_each(op, &site->fetches[i].ops) {
			if (op->code == FETCH_REG && !arch__is_argument_reg(op->value) &&
			    op->value != arch__sp_reg())
				return false;
		}
	}
	return true;
}

bool *hook__linkable_sites(const struct bpf_loader *loader, const struct hook *hook)
{
	const struct probe_event *probe = hook->probe.event;
	bool *linkable = xcalloc(probe->sites.nr, sizeof(*linkable));

	for (size_t i = 0; i < probe->sites.nr; i++) {
		const struct probe_site *site = &probe->sites.v[i];

		linkable[i] = probe->is_user ||
			      (site->starts_function && uses_only_arguments(probe, site) &&
			       ftrace_calls__find(&loader->ftrace_calls, site->kernel_addr,
						  arch__ftrace_call_reach()));
	}
	return linkable;
}

struct error *hook__link(const struct hook *hook, const struct bundle *bundle,
			 const struct probe_file *file, int prog_fd, int *fd)
{
	const struct probe_event *probe = hook->probe.event;
	__autofree u64 *places = xcalloc(bundle->sites.nr, sizeof(*places));
	__autofree u64 *semaphores = xcalloc(bundle->sites.nr, sizeof(*semaphores));
	struct multi_link_sites sites = { 0, places, file ? file->fd : -1, semaphores,
					  bundle->is_retprobe };

	array__for_each(site, &bundle->sites) {
		if ((*site)->file != file)
			continue;
		places[sites.nr] = file ? (*site)->file_off : (*site)->kernel_addr;
		semaphores[sites.nr++] = (*site)->semaphore_off;
	}
	if (!sites.nr)
		return NULL;
	pr_debug("a link to %zu sites of %s", sites.nr, probe->name);
	return privilege__explain(multi_link__open(prog_fd, probe->is_user, &sites, fd),
				  PRIVILEGE_BPF);
}

void hook__place_sample(const struct hook *hook, struct sample *sample, char *raw, u64 *chain)
{
	u64 addr;

	memcpy(&addr, raw + FORMAT_ADDRESS_OFFSET, sizeof(addr));
	/* That is where a kprobe would be. */
	addr = ftrace_calls__find(hook->probe.ftrace_calls, addr, arch__kprobe_entry_skip()) ?:
											       addr;
	memcpy(raw + FORMAT_ADDRESS_OFFSET, &addr, sizeof(addr));
	if (sample->nr_chain >= 2 && sample->chain[1] == sample->ip) {
		sample->chain = memcpy(chain, sample->chain, sample->nr_chain * sizeof(*chain));
		chain[1] = addr + arch__kprobe_ip_skew();
	}
	sample->ip = addr + arch__kprobe_ip_skew();
}
