// SPDX-License-Identifier: GPL-2.0-only
#include "loader/arming.h"

#include "base/log.h"
#include "event/descriptors.h"

#define MAX_ARMS_PER_THREAD 2
/* At most, for its programs and maps, which are yet to be made. */
#define FDS_PER_BUNDLE 16

bool bpf_loader__only_counts(const struct bpf_loader *loader)
{
	array__for_each(program, &loader->programs) {
		if (!(*program)->object->spec->is_one_liner || (*program)->section.lbr)
			return false;
	}
	return loader->opts.aggregate.kind;
}

static bool is_counted_uprobe(const struct bpf_loader *loader, const struct hook *hook)
{
	return hook->probe && hook->probe->is_user && loader->target->kind == TARGET_TASKS &&
	       bpf_loader__only_counts(loader);
}

/* The real bundles are made only when the programs are loaded. */
static size_t count_bundles(const struct hook *hook)
{
	__cleanup(bundles__release) struct bundles bundles = { 0 };
	unsigned int flags = hook->program->section.is_usdt ? BUNDLE_ONE_VARIANT : 0;

	if (aggregate_map__is_by_function(&hook->table))
		flags |= BUNDLE_DISTINCT;
	bundles__make(&bundles, hook->probe, flags, NULL);
	return bundles.nr;
}

static bool are_too_many(const struct target *target, size_t nr_arms)
{
	__cleanup(error__deletep) struct error *err = NULL;
	__autoarray struct pid_list tids = { 0 };

	if (nr_arms <= MAX_ARMS_PER_THREAD)
		return false;
	target__list_threads(target, &tids);
	err = descriptors__check(tids.nr + FDS_PER_BUNDLE, nr_arms);
	return err && tids.nr > FDS_PER_BUNDLE;
}

struct error *bpf_loader__plan_counting(struct bpf_loader *loader)
{
	const struct target *target = loader->target;
	size_t nr_arms = 0;

	array__for_each(hook, &loader->hooks) {
		if (is_counted_uprobe(loader, *hook))
			nr_arms += count_bundles(*hook);
	}
	if (!nr_arms)
		return NULL;
	if (!are_too_many(target, nr_arms))
		return scope__new_watchful(&loader->state,
					   target->inherit ? SCOPE_DESCENDANT : SCOPE_NAMED,
					   &loader->scope);
	array__for_each(hook, &loader->hooks)
		(*hook)->everywhere = is_counted_uprobe(loader, *hook);
	pr_notice(
		"the probes are armed in every process that uses their files, as 'ulimit -n' is too low for %zu descriptors a thread; only the target is counted",
		nr_arms);
	return NULL;
}

void hook__warn_of_escapes(const struct bpf_loader *loader, const struct hook *hook)
{
	if (loader->scope && is_counted_uprobe(loader, hook) && !hook->everywhere &&
	    !hook->is_detached)
		scope__warn_of_escapes(loader->scope);
}
