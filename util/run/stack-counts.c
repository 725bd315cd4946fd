// SPDX-License-Identifier: GPL-2.0-only
#include "run/stack-counts.h"

#include <limits.h>

#include "base/log.h"
#include "loader/inspect.h"
#include "print/btf-value.h"
#include "profile/export.h"

static struct stack_counts *of(struct source *source)
{
	return (struct stack_counts *)source;
}

/* Nothing else here is opened on each thread, so too many threads are no reason to fail. */
static struct error *open_tracker(struct tracker *tracker, struct run *run)
{
	struct error *err;

	tracker__init(tracker, &run->machine, run->target);
	err = evlist__open(&tracker->evlist, run->target);
	if (err && err->code == EMFILE) {
		pr_debug("%s; following the mappings of all tasks instead", err->message);
		error__delete(err);
		evlist__close(&tracker->evlist);
		tracker->tracking->reach = EVSEL_ALL_CPUS;
		tracker->tracking->attr.inherit = 0;
		err = evlist__open(&tracker->evlist, run->target);
	}
	TRY(err);
	evlist__start_tracking(&tracker->evlist);
	return NULL;
}

static struct error *open_counts(struct source *source, struct run *run)
{
	struct stack_counts *counts = of(source);
	struct recorder *recorder = counts->recorder;
	struct stack_counter_opts opts = {
		.mode = COUNT_HITS,
		.ids = counts->ids,
		.keeps_mappings = recorder->sink->needs_mappings,
		/* Only a table adds up the stacks that go through the same functions. */
		.with_addresses = recorder->opts->loader.aggregate.lists_spans ||
				  bpf_loader__has_struct(recorder->loader, BTF_VALUE_WHOLE_STACK),
		/* A table that is drained at the end of each epoch then has room to spare. */
		.map_entries = counts->ids.weigh_drains ? STACK_COUNTER_MAP_ENTRIES / 2 :
							  STACK_COUNTER_MAP_ENTRIES,
	};

	if (!bpf_loader__takes_stack_ids(recorder->loader))
		return NULL;
	for (enum stack_caller at = 0; at < NR_STACK_CALLERS; at++)
		opts.ids.caller_fds[at] = bpf_loader__unwinder_slot(recorder->loader, at);
	if (counts->periods)
		opts.with_addresses = export__needs_addresses(counts->periods->paths);
	TRY(stack_counter__open(&opts, &run->machine, &counts->counter));
	recorder->symbolizer.stacks = recorder->collector.stacks = counts->counter;
	if (!run->machine.feed)
		TRY(open_tracker(&counts->tracker, run));
	unwinder__prepare(&counts->counter->unwinder, run->target);
	return NULL;
}

static struct error *start(struct source *source, struct run *run __maybe_unused)
{
	struct stack_counts *counts = of(source);

	if (counts->periods) {
		counts->periods->counter = counts->counter;
		periods__begin(counts->periods);
	}
	return NULL;
}

static int watch(struct source *source, struct run *run __maybe_unused, struct pollfd_list *fds)
{
	const struct stack_counter *counter = of(source)->counter;

	if (!counter)
		return INT_MAX;
	array__add(fds,
		   (struct pollfd){ stack_rings__poll_fd(&counter->unwinder.rings), POLLIN, 0 });
	return STACK_COUNTER_POLL_MS;
}

static struct error *work(struct source *source, struct run *run __maybe_unused,
			  const struct pollfd *fds __maybe_unused)
{
	struct stack_counts *counts = of(source);

	if (!counts->counter)
		return NULL;
	return counts->periods ? periods__work(counts->periods) :
				 stack_counter__work(counts->counter);
}

/* The recorder has disabled the probes. */
static struct error *finish(struct source *source, struct run *run __maybe_unused,
			    struct error *err)
{
	struct stack_counts *counts = of(source);
	struct error *own;

	if (!counts->counter)
		return err;
	stack_counter__stop(counts->counter);
	evlist__check_coverage(&counts->tracker.evlist);
	own = counts->periods ? periods__end(counts->periods) :
				stack_counter__finish(counts->counter);
	if (!own) {
		profile_summary__print(&counts->counter->summary);
		counts->recorder->summary.stacks = &counts->counter->summary;
	}
	error__keep_first(&err, own);
	return err;
}

static void close_counts(struct source *source, struct run *run __maybe_unused)
{
	struct stack_counts *counts = of(source);

	tracker__release(&counts->tracker);
	stack_counter__delete(counts->counter);
}

void stack_counts__init(struct stack_counts *counts, struct recorder *recorder)
{
	*counts = (struct stack_counts){
		.source = { .open = open_counts,
			    .start = start,
			    .watch = watch,
			    .work = work,
			    .finish = finish,
			    .close = close_counts },
		.recorder = recorder,
	};
}

int run_with_stacks(struct recorder *recorder)
{
	struct stack_counts counts;

	stack_counts__init(&counts, recorder);
	return recorder__run(recorder, &counts.source);
}
