// SPDX-License-Identifier: GPL-2.0-only
#include "run/sampler.h"

#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "data/output.h"
#include "event/signals.h"
#include "event/warm-up.h"
#include "kernel/privilege.h"
#include "profile/counter.h"
#include "profile/export.h"

/* Not a round number, so that samples do not keep step with timers. */
#define DEFAULT_FREQ_HZ 999
#define MAX_MAP_ENTRIES (1U << 24)
#define MAX_INTERVAL_S (366ULL * 24 * 3600)

struct run {
	const struct profile_opts *opts;
	struct target *target;
	struct sampler *sampler;
	const struct evsel *evsel;
	int signal_fd;
	int signal; /* that ends the run; or 0 */
	struct period period;
};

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

static struct error *choose_event(const struct profile_opts *opts, struct evsel **evsel)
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

static struct error *end_period(struct run *run, bool last)
{
	__cleanup(report__deletep) struct report *report = report__new();
	__autofree char *stamp = period__end(&run->period, report);

	report->event = xstrdup(run->opts->off_cpu ? "off-cpu" : run->evsel->name);
	report->sample_ns = evsel__clock_period_ns(run->evsel);
	TRY(sampler__take(run->sampler, last, report));
	/* The outputs may need the events' descriptors. */
	if (last)
		evlist__close(&run->sampler->evlist);
	return outputs__write(&run->opts->outputs, run->opts->interval_s ? stamp : NULL, report,
			      NULL);
}

static bool got_signal(struct run *run)
{
	for (int sig; !run->signal && (sig = signals__next(run->signal_fd));) {
		if (sig != SIGCHLD)
			run->signal = sig;
	}
	return run->signal;
}

static bool should_end(struct run *run)
{
	return got_signal(run) || workload__has_exited(&run->target->workload) ||
	       target__has_exited(run->target);
}

static struct error *sample(struct run *run)
{
	u64 interval_ns = run->opts->interval_s * NSEC_PER_SEC;

	while (!should_end(run)) {
		TRY(sampler__poll(run->sampler, run->signal_fd));
		if (period__has_lasted(&run->period, interval_ns))
			TRY(end_period(run, false));
	}
	return end_period(run, true);
}

static struct error *check_options(const struct profile_opts *opts)
{
	if (!opts->map_entries || opts->map_entries > MAX_MAP_ENTRIES)
		return error__new(EINVAL, "--map-entries takes a number from 1 to %u",
				  MAX_MAP_ENTRIES);
	if (opts->interval_s > MAX_INTERVAL_S)
		return error__new(EINVAL, "--interval is at most a year");
	return outputs__check(&opts->outputs, false);
}

static struct error *start(struct run *run)
{
	const struct profile_opts *opts = run->opts;
	const struct sampler_opts sampler_opts = {
		.off_cpu = opts->off_cpu,
		.with_inlines = opts->with_inlines,
		.with_addresses = outputs__need_addresses(&opts->outputs),
		.map_entries = opts->map_entries,
	};
	__cleanup(warm_up__end) struct warm_up warm_up = { 0 };
	struct evsel *evsel = NULL;

	TRY(procfs__check_namespace());
	TRY(target__new(&opts->target, &run->target));
	privilege__raise_fd_limit();
	TRY(signals__catch(&run->signal_fd));
	run->target->workload.stdout_to_stderr = strlist__has(&opts->outputs, "-");
	TRY(workload__fork(&run->target->workload));
	if (run->target->kind != TARGET_CPUS)
		warm_up__begin(&warm_up);
	TRY(choose_event(opts, &evsel));
	run->evsel = evsel;
	TRY(sampler__open(&sampler_opts, evsel, &run->sampler));
	TRY(sampler__start(run->sampler, run->target));
	TRY(error__take_deferred());
	TRY(signals__check());
	period__begin(&run->period);
	if (!run->target->workload.argv)
		pr_info("sampling; Ctrl-C ends the run");
	return workload__start(&run->target->workload);
}

static struct error *write_summary(struct profile_summary *summary, struct output *file)
{
	__autofree char *json = profile_summary__json(summary);

	TRY(output__append(file, json, strlen(json)));
	return output__commit(file);
}

static void run__release(struct run *run)
{
	if (run->sampler)
		sampler__delete(run->sampler);
	target__delete(run->target);
	closep(&run->signal_fd);
}

struct error *profile__run(const struct profile_opts *opts, int *status)
{
	__cleanup(run__release) struct run run = { .opts = opts, .signal_fd = -1 };
	__cleanup(output__release) struct output summary_file = { .fd = -1 };
	struct error *err;

	*status = EXIT_TOOL_FAILED;
	TRY(check_options(opts));
	if (opts->summary_path)
		TRY(output__open(&summary_file, opts->summary_path));
	err = start(&run);
	if (err && err->code == ECANCELED && got_signal(&run)) {
		error__delete(err);
		*status = EXIT_SIGNAL_BASE + run.signal;
		return NULL;
	}
	if (err) {
		if (run.target && run.target->workload.exited)
			*status = run.target->workload.status;
		return err;
	}
	err = sample(&run) ?: error__take_deferred();
	evlist__close(&run.sampler->evlist);
	if (!err)
		profile_summary__print(&run.sampler->summary);
	if (!err && opts->summary_path)
		err = write_summary(&run.sampler->summary, &summary_file);
	workload__stop(&run.target->workload, run.signal_fd);
	if (!err)
		*status = run.target->workload.status;
	return err;
}

struct error *profile__diff(const struct profile_opts *opts, const char *before_path,
			    const char *after_path)
{
	__cleanup(report__deletep) struct report *before = report__new();
	__cleanup(report__deletep) struct report *after = report__new();

	TRY(outputs__check(&opts->outputs, true));
	TRY(outputs__read(before_path, before));
	TRY(outputs__read(after_path, after));
	if (!report__total(before) || !report__total(after))
		return error__new(EINVAL, "'%s' has no samples",
				  report__total(before) ? after_path : before_path);
	return outputs__write(&opts->outputs, NULL, after, before);
}
