// SPDX-License-Identifier: GPL-2.0-only
#include "run/stack-counts.h"

#include "base/clock.h"
#include "profile/counter.h"
#include "profile/export.h"
#include "run/events.h"

struct stack_sink {
	struct sink sink;
	struct stack_sink_opts opts;
	struct strlist paths;
	struct tail_slots slots;
	struct sampler *sampler;
	struct period period;
	struct strbuf events;
};

static struct stack_sink *of(struct sink *sink)
{
	return (struct stack_sink *)sink;
}

static struct error *open_sink(struct sink *sink, const struct evsel_list *evsels)
{
	struct stack_sink *self = of(sink);
	const struct sampler_opts opts = {
		.with_addresses = outputs__need_addresses(&self->paths),
		.map_entries = SAMPLER_MAP_ENTRIES,
		.probes = &self->slots,
		.weights_fd = self->opts.is_sum ? bpf_loader__weights_fd(sink->loader) : -1,
	};
	struct evsel *quiet = evsel__new("dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	run_events__list_slots(sink->loader, evsels, &self->slots);
	array__for_each(slot, &self->slots) {
		if (!slot->evsel->part_of)
			strbuf__add_item(&self->events, ", ", slot->evsel->name);
	}
	quiet->attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	quiet->attr.use_clockid = 1;
	quiet->attr.clockid = CLOCK_MONOTONIC;
	TRY(sampler__open(&opts, quiet, &self->sampler));
	return sampler__start(self->sampler, sink->target);
}

static struct error *commit(struct sink *sink)
{
	period__begin(&of(sink)->period);
	return NULL;
}

static void add(struct sink *sink __maybe_unused,
		const struct perf_event_header *record __maybe_unused,
		const struct evsel *evsel __maybe_unused)
{
}

static struct error *end_period(struct stack_sink *self, bool last)
{
	__cleanup(report__deletep) struct report *report = report__new();
	__autofree char *stamp = period__end(&self->period, report);

	report->event = xstrdup(strbuf__str(&self->events));
	report->unit = self->opts.is_sum ? UNIT_SUM : UNIT_HITS;
	TRY(sampler__take(self->sampler, last, report));
	return outputs__write(&self->paths, self->opts.interval_ms ? stamp : NULL, report, NULL);
}

static struct error *flush(struct sink *sink)
{
	struct stack_sink *self = of(sink);

	TRY(sampler__work(self->sampler));
	if (self->period.start_ns &&
	    period__has_lasted(&self->period, self->opts.interval_ms * NSEC_PER_MSEC))
		return end_period(self, false);
	return NULL;
}

static struct error *finish(struct sink *sink)
{
	TRY(end_period(of(sink), true));
	profile_summary__print(&of(sink)->sampler->summary);
	return NULL;
}

static u64 nr_samples(const struct sink *sink __maybe_unused,
		      const struct evsel *evsel __maybe_unused)
{
	return 0;
}

struct error *stack_sink__new(const struct stack_sink_opts *opts, struct sink **sink)
{
	struct stack_sink *self = xzalloc(sizeof(*self));

	self->opts = *opts;
	self->sink = (struct sink){
		.latency_ms = SAMPLER_POLL_MS,
		.uses_stdout = !opts->path || streq(opts->path, "-"),
		.open = open_sink,
		.commit = commit,
		.add = add,
		.flush = flush,
		.finish = finish,
		.nr_samples = nr_samples,
	};
	*sink = &self->sink;
	if (opts->path)
		strlist__add(&self->paths, opts->path);
	/* Files are named by the second. */
	if (opts->interval_ms && opts->interval_ms < 1000)
		return error__new(EINVAL, "with --by stack, the interval is at least a second");
	return outputs__check(&self->paths, false);
}

void stack_sink__delete(struct sink *sink)
{
	struct stack_sink *self = of(sink);

	if (self->sampler)
		sampler__delete(self->sampler);
	array__release(&self->slots);
	strlist__release(&self->paths);
	strbuf__release(&self->events);
	free(self);
}
