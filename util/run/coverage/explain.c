// SPDX-License-Identifier: GPL-2.0-only
#include "run/coverage/explain.h"

#include <signal.h>

#include "base/log.h"

static bool is_mapped_for(const struct survey *survey, const struct bpf_loader *loader,
			  const struct hook *hook)
{
	array__for_each(file, survey->files) {
		array__for_each(other, &file->hooks) {
			if (*other == hook && survey->was_mapped[file - survey->files->v])
				return true;
		}
	}
	return hook__hits(hook, loader);
}

void explain_silence(struct survey *survey, const struct bpf_loader *loader)
{
	const struct hook *told = NULL;

	array__for_each(file, survey->files) {
		const struct hook *hook = file->hooks.v[0];

		if (hook == told || is_mapped_for(survey, loader, hook))
			continue;
		told = hook;
		if (!gaps__confirm(&survey->gaps, file))
			pr_notice("%s: no process of the target was seen to run '%s'",
				  hook__label(hook), file->file->path);
	}
}

static void explain_death_by_trap(const struct survey *survey)
{
	const struct workload *workload = &survey->target->workload;

	if (!workload->exited || workload->status != EXIT_SIGNAL_BASE + SIGTRAP)
		return;
	array__for_each(file, survey->files) {
		if (!survey->was_mapped[file - survey->files->v])
			continue;
		pr_warning(
			"the command died of SIGTRAP, which a probe causes if the program copies the code of '%s', as to huge pages, and then reaches the copied breakpoint; turn that copying off, or attach with -p after it",
			file->file->path);
		return;
	}
}

/* The kernel sends SIGILL when it has lost a return address, and an unwinder aborts. */
static void explain_death_by_return(const struct survey *survey)
{
	const struct workload *workload = &survey->target->workload;
	int signal = workload->exited ? workload->status - EXIT_SIGNAL_BASE : 0;

	if (signal != SIGILL && signal != SIGSEGV && signal != SIGABRT)
		return;
	array__for_each(file, survey->files) {
		array__for_each(hook, &file->hooks) {
			if (!survey->was_mapped[file - survey->files->v] ||
			    !hook__has_uretprobes(*hook))
				continue;
			pr_warning(
				"the command died of SIG%s, which the return probe %s can cause if an exception or a switch of stacks passes through it; in that case, probe the function's entry",
				sigabbrev_np(signal), hook__label(*hook));
			return;
		}
	}
}

void explain_death(const struct survey *survey)
{
	explain_death_by_trap(survey);
	explain_death_by_return(survey);
}
