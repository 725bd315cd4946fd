// SPDX-License-Identifier: GPL-2.0-only
#include "run/sampler.h"

#include "base/clock.h"
#include "base/log.h"
#include "data/output.h"
#include "kernel/privilege.h"
#include "profile/export.h"
#include "profile/periods.h"
#include "run/run.h"
#include "run/tracker.h"

/* Not a round number, so that samples do not keep step with timers. */
#define DEFAULT_FREQ_HZ 999
#define MAX_MAP_ENTRIES (1U << 24)
#define MAX_INTERVAL_S (366ULL * 24 * 3600)
#define MAX_ATTACH_TRIES 4

struct sampler {
	struct source source;
	const struct sampler_opts *opts;
	struct evsel *evsel; /* the tracker owns it */
	struct tracker tracker;
	struct escapes escapes;
	struct periods periods;
	struct output summary_file;
};

static struct sampler *of(struct source *source)
{
	return (struct sampler *)source;
}

static struct error *resolve_text(const char *text, const struct sampling *sampling,
				  struct evsel_list *evsels)
{
	__cleanup(event_specs__release) struct event_specs specs = { 0 };

	TRY(event_specs__parse(&specs, text));
	array__for_each(spec, &specs) {
		if (spec->is_file)
			return error__hint(
				error__new(EINVAL, "'%s' is not an event to sample", text),
				"'perf-bpf record --call-graph bpf' runs BPF programs");
		TRY(event_spec__resolve(spec, sampling, evsels));
	}
	return NULL;
}

static struct error *choose_event(const struct sampler_opts *opts, struct evsel **evsel)
{
	__cleanup(evlist__release) struct evlist list = { 0 };
	struct sampling sampling = opts->sampling;
	struct perf_event_attr *attr;

	if (opts->off_cpu && (opts->events.nr || sampling.freq_hz || sampling.period))
		return error__new(EINVAL,
				  "--off-cpu times every wait, so it takes no -e, -F or -c");
	sampling.use_clock = true;
	sampling.clock = CLOCK_MONOTONIC;
	sampling.no_inherit = opts->target.no_inherit;
	if (opts->off_cpu)
		sampling.period = 1;
	else if (!sampling.period && !sampling.freq_hz)
		sampling.freq_hz = DEFAULT_FREQ_HZ;

	if (opts->off_cpu)
		TRY(resolve_text("context-switches", &sampling, &list.evsels));
	else if (!opts->events.nr)
		TRY(event__resolve_default(&sampling, &list.evsels));
	array__for_each(text, &opts->events)
		TRY(resolve_text(*text, &sampling, &list.evsels));
	if (list.evsels.nr != 1)
		return error__new(EINVAL, "a profile is of one event, not %zu", list.evsels.nr);
	attr = &list.evsels.v[0]->attr;
	if (attr->type == PERF_TYPE_TRACEPOINT || evsel__is_bpf_output(list.evsels.v[0]))
		return error__hint(
			error__new(EINVAL, "'%s' is not an event to sample",
				   list.evsels.v[0]->name),
			"'perf-bpf record --call-graph bpf' takes stacks at tracepoints");
	attr->write_backward = 0;
	/* The program takes the stacks. With a call chain of its own, the kernel would cut them. */
	attr->sample_type &= ~(u64)PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = 0;
	list.evsels.v[0]->prog_takes_stacks = true;
	*evsel = list.evsels.v[--list.evsels.nr];
	return NULL;
}

static struct error *open_events(struct evlist *evlist, const struct target *target)
{
	TRY(evlist__open(evlist, target));
	/* A thread that starts meanwhile may both inherit the event and get its own. */
	for (int tries = 1; evlist->origins && tries < MAX_ATTACH_TRIES; tries++) {
		evlist__close(evlist);
		TRY(evlist__open(evlist, target));
	}
	if (evlist->origins)
		pr_warning("threads that started while perf-bpf attached may be counted twice");
	return NULL;
}

static struct error *open_sampler(struct source *source, struct run *run)
{
	struct sampler *sampler = of(source);
	const struct sampler_opts *opts = sampler->opts;
	struct stack_counter_opts counting = {
		.mode = opts->off_cpu ? COUNT_WAITS : COUNT_SAMPLES,
		.with_inlines = opts->with_inlines,
		.with_addresses = export__needs_addresses(&opts->outputs),
		.map_entries = opts->map_entries,
	};

	TRY(choose_event(opts, &sampler->evsel));
	counting.evsel = sampler->evsel;
	array__add(&sampler->tracker.evlist.evsels, sampler->evsel);
	sampler->periods.event = opts->off_cpu ? "off-cpu" : sampler->evsel->name;
	sampler->periods.sample_ns = evsel__clock_period_ns(sampler->evsel);
	TRY(stack_counter__open(&counting, &run->machine, &sampler->periods.counter));
	sampler->tracker.escapes = &sampler->escapes;
	tracker__init(&sampler->tracker, &run->machine, run->target);
	TRY(open_events(&sampler->tracker.evlist, run->target));
	evlist__start_tracking(&sampler->tracker.evlist);
	unwinder__prepare(&sampler->periods.counter->unwinder, run->target);
	return NULL;
}

static struct error *start(struct source *source, struct run *run __maybe_unused)
{
	evlist__set_enabled(&of(source)->tracker.evlist, true, true);
	periods__begin(&of(source)->periods);
	return NULL;
}

static int watch(struct source *source, struct run *run __maybe_unused, struct pollfd_list *fds)
{
	const struct stack_rings *rings = &of(source)->periods.counter->unwinder.rings;

	array__add(fds, (struct pollfd){ stack_rings__poll_fd(rings), POLLIN, 0 });
	return STACK_COUNTER_POLL_MS;
}

static struct error *work(struct source *source, struct run *run __maybe_unused,
			  const struct pollfd *fds __maybe_unused)
{
	return periods__work(&of(source)->periods);
}

/* Whether the samples can be compared with the event's own count, to see what they cover. */
static bool has_comparable_count(const struct sampler *sampler, const struct target *target)
{
	const struct perf_event_attr *attr = &sampler->evsel->attr;

	/* A clock also counts the time that it is told not to sample, and that of an idle CPU. */
	return !sampler->opts->off_cpu &&
	       !(evsel__is_clock(sampler->evsel) &&
		 (attr->exclude_user || attr->exclude_kernel || target->kind == TARGET_CPUS));
}

static struct error *end_last_period(struct sampler *sampler, struct run *run)
{
	struct profile_summary *summary = &sampler->periods.counter->summary;
	bool is_comparable = has_comparable_count(sampler, run->target);
	struct evlist *evlist = &sampler->tracker.evlist;
	const struct evsel *evsel = sampler->evsel;

	stack_counter__stop(sampler->periods.counter);
	evlist__set_enabled(evlist, false, false);
	machine__feed(&run->machine);
	evlist__check_coverage(evlist);
	escapes__warn(&sampler->escapes, run->machine.nr_lost_records);
	summary->nr_throttled = sampler->tracker.nr_throttled;
	summary->is_clock = evsel__is_clock(evsel);
	summary->nr_occurred = is_comparable ? evsel__read_count(evsel) : 0;
	/* The outputs may need the events' descriptors. */
	evlist__close(evlist);
	TRY(periods__end(&sampler->periods));
	if (is_comparable && !summary->weighs_periods) {
		summary->period = evsel__clock_period_ns(evsel) ?: evsel->attr.sample_period;
		summary->nr_events = summary->samples * summary->period;
	}
	return error__take_deferred();
}

static struct error *finish(struct source *source, struct run *run, struct error *err)
{
	struct sampler *sampler = of(source);
	struct profile_summary *summary = &sampler->periods.counter->summary;
	__autofree char *json = NULL;

	TRY(err);
	TRY(end_last_period(sampler, run));
	profile_summary__print(summary);
	if (!sampler->opts->summary_path)
		return NULL;
	json = profile_summary__json(summary);
	TRY(output__append(&sampler->summary_file, json, strlen(json)));
	return output__commit(&sampler->summary_file);
}

static void close_sampler(struct source *source, struct run *run __maybe_unused)
{
	struct sampler *sampler = of(source);

	tracker__release(&sampler->tracker);
	escapes__release(&sampler->escapes);
	stack_counter__delete(sampler->periods.counter);
}

static struct error *prepare(struct sampler *sampler)
{
	const struct sampler_opts *opts = sampler->opts;

	if (!opts->map_entries || opts->map_entries > MAX_MAP_ENTRIES)
		return error__new(EINVAL, "--map-entries takes a number from 1 to %u",
				  MAX_MAP_ENTRIES);
	if (opts->interval_s > MAX_INTERVAL_S)
		return error__new(EINVAL, "--interval is at most a year");
	TRY(export__check(&opts->outputs, false));
	if (opts->summary_path)
		TRY(output__open(&sampler->summary_file, opts->summary_path));
	return procfs__check_namespace();
}

int sampler__run(const struct sampler_opts *opts)
{
	const struct run_config config = {
		.target = &opts->target,
		.activity = "sampling",
		.duration_ms = opts->duration_ms,
		.uses_stdout = strlist__has(&opts->outputs, "-"),
		.reports_sigterm = true,
	};
	struct sampler sampler = {
		.source = { .open = open_sampler,
			    .start = start,
			    .watch = watch,
			    .work = work,
			    .finish = finish,
			    .close = close_sampler },
		.opts = opts,
		.periods = { .paths = &opts->outputs,
			     .length_ns = opts->interval_s * NSEC_PER_SEC },
		.summary_file.fd = -1,
	};
	struct error *err = prepare(&sampler);
	int status = err ? error__report(privilege__explain_limit(err)) :
			   run_sources(&config, (struct source *[]){ &sampler.source, NULL });

	output__release(&sampler.summary_file);
	return status;
}
