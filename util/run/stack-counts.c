// SPDX-License-Identifier: GPL-2.0-only
#include "run/stack-counts.h"

#include "base/clock.h"
#include "base/log.h"
#include "profile/export.h"
#include "profile/periods.h"
#include "run/events.h"
#include "run/tracker.h"

struct stack_counts {
	struct source source;
	const struct stack_counts_opts *opts;
	const struct recorder *recorder;
	struct tracker tracker; /* only if the recorder has no tracking event */
	struct periods periods;
	struct strbuf events;
};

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
	const struct recorder *recorder = counts->recorder;
	__autoarray struct tail_slots slots = { 0 };
	int weights_fd = counts->opts->is_sum ? bpf_loader__weights_fd(recorder->loader) : -1;
	const struct stack_counter_opts opts = {
		.mode = COUNT_HITS,
		.slots = &slots,
		.weights_fd = weights_fd >= 0 ? &weights_fd : NULL,
		.with_addresses = export__needs_addresses(counts->periods.paths),
		.map_entries = STACK_COUNTER_MAP_ENTRIES,
	};

	run_events__list_slots(recorder->loader, &recorder->evlist.evsels, &slots);
	array__for_each(slot, &slots) {
		if (!slot->evsel->part_of)
			strbuf__add_item(&counts->events, ", ", slot->evsel->name);
	}
	counts->periods.event = strbuf__str(&counts->events);
	TRY(stack_counter__open(&opts, &run->machine, &counts->periods.counter));
	if (!run->machine.feed)
		TRY(open_tracker(&counts->tracker, run));
	unwinder__prepare(&counts->periods.counter->unwinder, run->target);
	return NULL;
}

static struct error *start(struct source *source, struct run *run __maybe_unused)
{
	periods__begin(&of(source)->periods);
	return NULL;
}

static struct error *work(struct source *source, struct run *run __maybe_unused,
			  const struct pollfd *fds __maybe_unused)
{
	return periods__work(&of(source)->periods);
}

/* The recorder has disabled the probes. */
static struct error *finish(struct source *source, struct run *run __maybe_unused,
			    struct error *err)
{
	struct stack_counts *counts = of(source);
	struct error *own;

	stack_counter__stop(counts->periods.counter);
	evlist__check_cpus(&counts->tracker.evlist);
	own = periods__end(&counts->periods);
	if (!own)
		profile_summary__print(&counts->periods.counter->summary);
	error__keep_first(&err, own);
	return err;
}

static void close_counts(struct source *source, struct run *run __maybe_unused)
{
	struct stack_counts *counts = of(source);

	tracker__release(&counts->tracker);
	stack_counter__delete(counts->periods.counter);
	strbuf__release(&counts->events);
}

static struct error *check_options(const struct stack_counts_opts *opts,
				   const struct strlist *paths)
{
	/* Files are named by the second. */
	if (opts->interval_ms && opts->interval_ms < 1000)
		return error__new(EINVAL, "with --by stack, the interval is at least a second");
	return export__check(paths, false);
}

int stack_counts__run(const struct stack_counts_opts *opts, struct run_opts *run_opts)
{
	/* The hits never leave the kernel, so the recorder has nothing to put out. */
	struct sink no_output = { .latency_ms = STACK_COUNTER_POLL_MS,
				  .uses_stdout = !opts->path || streq(opts->path, "-") };
	struct recorder recorder;
	STRLIST(paths);
	struct stack_counts counts = {
		.source = { .open = open_counts,
			    .start = start,
			    .work = work,
			    .finish = finish,
			    .close = close_counts },
		.opts = opts,
		.recorder = &recorder,
		.periods = { .paths = &paths, .length_ns = opts->interval_ms * NSEC_PER_MSEC },
	};
	struct error *err;

	if (opts->path)
		strlist__add(&paths, opts->path);
	err = check_options(opts, &paths);
	if (err)
		return error__report(err);
	run_opts->counts_stacks = true;
	recorder__init(&recorder, run_opts, &no_output);
	return recorder__run(&recorder, &counts.source);
}
