// SPDX-License-Identifier: GPL-2.0-only
#include "loader/reach.h"

#include "base/log.h"
#include "event/descriptors.h"
#include "kernel/features.h"

#define MAX_INSTALLERS_PER_THREAD 2
/* At most, for its programs and maps, which are yet to be made. */
#define FDS_PER_BUNDLE 16

bool bpf_loader__only_counts(const struct bpf_loader *loader)
{
	array__for_each(item, &loader->programs) {
		const struct program *program = *item;

		if (program->starts_span)
			continue;
		if (!program->query || !program->query->kind || program->section.lbr)
			return false;
	}
	return loader->programs.nr;
}

static bool is_counted_uprobe(const struct bpf_loader *loader, const struct hook *hook)
{
	return hook__is_uprobe(hook) && loader->target->kind == TARGET_TASKS &&
	       bpf_loader__only_counts(loader);
}

/* The real bundles are made only when the programs are loaded. */
static size_t count_bundles(const struct hook *hook)
{
	__cleanup(bundles__release) struct bundles bundles = { 0 };
	unsigned int flags = hook->program->section.is_usdt ? BUNDLE_ONE_VARIANT : 0;

	if (hook__counts_by_function(hook))
		flags |= BUNDLE_DISTINCT;
	bundles__make(&bundles, hook->probe.event, flags, NULL);
	return bundles.nr;
}

static bool are_too_many(const struct target *target, size_t nr_installers)
{
	__cleanup(error__deletep) struct error *err = NULL;
	__autoarray struct pid_list tids = { 0 };

	if (nr_installers <= MAX_INSTALLERS_PER_THREAD)
		return false;
	target__list_threads(target, &tids);
	err = descriptors__check(tids.nr + FDS_PER_BUNDLE, nr_installers);
	return err && tids.nr > FDS_PER_BUNDLE;
}

struct error *bpf_loader__choose_counting_reach(struct bpf_loader *loader)
{
	const struct target *target = loader->target;
	size_t nr_installers = 0;

	array__for_each(hook, &loader->hooks) {
		if (is_counted_uprobe(loader, *hook))
			nr_installers += count_bundles(*hook);
	}
	if (!nr_installers)
		return NULL;
	if (!are_too_many(target, nr_installers))
		return scope__new_watchful(&loader->state,
					   target->inherit ? SCOPE_DESCENDANT : SCOPE_NAMED,
					   &loader->scope);
	array__for_each(hook, &loader->hooks) {
		if (is_counted_uprobe(loader, *hook))
			(*hook)->probe.everywhere = true;
	}
	pr_notice(
		"the probes are installed in every process that uses their files, as 'ulimit -n' is too low for %zu descriptors a thread; only the target is counted",
		nr_installers);
	return NULL;
}

void hook__warn_of_escapes(const struct bpf_loader *loader, const struct hook *hook)
{
	if (loader->scope && is_counted_uprobe(loader, hook) && !hook->probe.everywhere &&
	    !hook->tally.is_detached)
		scope__warn_of_escapes(loader->scope);
}

void hook__announce_everywhere(const struct hook *hook, const char *why)
{
	if (hook->name)
		pr_notice("%s is installed in every process that uses '%s', %s", hook->name,
			  hook->probe.event->path, why);
}

struct error *hook__choose_reach(struct bpf_loader *loader, struct hook *hook)
{
	struct probe_hook *probe = &hook->probe;

	probe->everywhere |= program__sees_every_task(hook->program);
	if (probe->everywhere || loader->target->kind == TARGET_CPUS ||
	    program__sampling(hook->program, loader->defaults).no_inherit)
		return NULL;
	if (!loader->has_swap_guard)
		TRY(kernel__check_feature(KERNEL_INHERITED_READS, &loader->has_swap_guard));
	probe->everywhere = !loader->has_swap_guard;
	if (probe->everywhere)
		hook__announce_everywhere(
			hook,
			"as this kernel would lose it in the target's children; -i avoids that");
	return NULL;
}

/* A uprobe's own filter is by address space, which is enough for whole processes and entries. */
bool hook__needs_marks(const struct bpf_loader *loader, const struct hook *hook)
{
	if (loader->target->kind == TARGET_CPUS || hook->kind == HOOK_SAMPLING)
		return false;
	return !hook__is_uprobe(hook) || hook->probe.event->is_retprobe ||
	       loader->target->tids.nr ||
	       program__sampling(hook->program, loader->defaults).no_inherit ||
	       hook->probe.everywhere || hook_facts__allow_links(&hook__owner(hook)->facts) ||
	       loader->opts.kernel_samples_only;
}
