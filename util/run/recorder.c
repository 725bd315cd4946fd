// SPDX-License-Identifier: GPL-2.0-only
#include "run/recorder.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "event/clock-converter.h"
#include "print/btf-value.h"
#include "print/map-dump.h"
#include "run/coverage/text-copies.h"
#include "run/events.h"

static struct recorder *of(struct source *source)
{
	return (struct recorder *)source;
}

static struct error *describe(const struct recorder *recorder)
{
	STRBUF(text);

	TRY(run_events__describe(recorder->opts, recorder->loader, &text));
	fputs(strbuf__str(&text), stdout);
	return NULL;
}

static struct error *resolve(struct source *source, struct run *run)
{
	struct recorder *recorder = of(source);
	struct run_opts *opts = recorder->opts;
	const struct target *target = run->target;

	opts->sampling.no_inherit = !target->inherit;
	opts->sampling.with_cpu |= target->kind == TARGET_CPUS;
	if (target->pids.nr || target->tids.nr)
		opts->loader.pid = procfs__live_thread(target->pids.nr ? target->pids.v[0] :
									 target->tids.v[0]);
	if (target->kind == TARGET_COMMAND)
		opts->loader.command = target->workload.argv[0];
	recorder->loader = bpf_loader__new(&opts->loader);
	bpf_loader__set_target(recorder->loader, target);
	TRY(run_events__resolve(opts, recorder->loader));
	bpf_loader__list_files(recorder->loader, &recorder->files);
	TRY(map_dump__check(&opts->maps, recorder->loader));
	if (opts->dry_run)
		return describe(recorder);
	return text_copies__check_command(target, &recorder->files);
}

static struct error *check_max_events(const struct recorder *recorder)
{
	array__for_each(evsel, &recorder->evlist.evsels) {
		if (recorder->opts->max_events && (*evsel)->attr.write_backward)
			return error__new(EINVAL, "--max-events does not work with overwrite");
	}
	return NULL;
}

/* A run has one unwinder, which gives either chains or IDs. */
static struct error *check_stack_ids(const struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels) {
		const struct perf_event_attr *attr = &(*evsel)->attr;

		if (evsel__unwinds_in_bpf(*evsel))
			return error__new(
				EINVAL,
				"--call-graph bpf does not work beside --by stack, --outstanding or perf_whole_stack_get()");
		if (attr->use_clockid && event_clock(attr->clockid) != CLOCK_MONOTONIC)
			return error__new(EINVAL,
					  "whole stacks do not work with the clock monotonic_raw");
	}
	return NULL;
}

static struct error *open_events(struct recorder *recorder, struct run *run)
{
	__autoarray struct tail_slots slots = { 0 };
	struct evlist *evlist = &recorder->evlist;
	struct run_opts *opts = recorder->opts;
	bool takes_ids = bpf_loader__takes_stack_ids(recorder->loader);

	/* The kernel stamps perf's records with the clock that we name. BPF has only this one. */
	if ((takes_ids || bpf_loader__poll_fd(recorder->loader) >= 0 ||
	     bpf_loader__tells_time(recorder->loader)) &&
	    !opts->sampling.use_clock) {
		opts->sampling.use_clock = true;
		opts->sampling.clock = CLOCK_MONOTONIC;
	}
	TRY(run_events__add(opts, recorder->loader, evlist));
	TRY(check_max_events(recorder));
	TRY(takes_ids ? check_stack_ids(evlist) : NULL);
	run_events__list_slots(recorder->loader, &evlist->evsels, &slots);
	TRY(chains__open(evlist, &slots, run->target, &run->machine, &recorder->chains));
	if (recorder->sink->is_for_perf)
		rendering__init(&recorder->rendering, &evlist->evsels, recorder->loader,
				&recorder->symbolizer);
	evlist->has_tracking_rings =
		recorder->chains || takes_ids || recorder->rendering.has_symbols;
	collector__init(&recorder->collector, evlist, recorder->loader, run->target, recorder->sink,
			&run->machine);
	recorder->collector.chains = recorder->chains;
	recorder->collector.rendering = &recorder->rendering;
	recorder->collector.max_samples = opts->max_events;
	evlist->ring_size = opts->ring_size;
	evlist->enable_on_exec = !opts->start_disabled;
	return evlist__open(evlist, run->target);
}

static struct error *open_sink(struct recorder *recorder, struct run *run)
{
	struct sink *sink = recorder->sink;

	recorder->symbolizer.machine = &run->machine;
	sink->loader = recorder->loader;
	sink->symbolizer = &recorder->symbolizer;
	sink->needs_mappings = recorder->opts->maps.nr &&
			       bpf_loader__has_struct(recorder->loader, BTF_VALUE_STACK);
	TRY(sink->open ? sink->open(sink, &recorder->evlist.evsels) : NULL);
	run->machine.follows_pid_0 = sink->needs_mappings;
	return summary_file__open(&recorder->summary_file, sink->path, sink->uses_stdout);
}

/* Tracking is on before the tasks are described, so that no change to them falls in between. */
static struct error *describe_tasks(struct recorder *recorder, struct run *run)
{
	struct collector *collector = &recorder->collector;
	struct synthesizer synth = collector__synthesizer(collector, collector->shown.v[0]);

	evlist__start_tracking(&recorder->evlist);
	if (recorder->chains)
		chains__prepare(recorder->chains, run->target);
	synthesize__kernel(&synth);
	if (!recorder->opts->tail_synthesize)
		synthesize__target(&synth, run->target);
	else if (recorder->rendering.has_symbols)
		collector__learn_mappings(collector, run->target);
	TRY(sink__flush(recorder->sink));
	collector->coverage = coverage__start(&recorder->files, recorder->loader, &recorder->evlist,
					      collector->tracking);
	return NULL;
}

static struct error *open_recorder(struct source *source, struct run *run)
{
	struct recorder *recorder = of(source);

	TRY(bpf_loader__load(recorder->loader, run->target));
	TRY(leases__take(&recorder->leases, &recorder->files, recorder->loader));
	TRY(open_events(recorder, run));
	warm_up__end(&run->warm_up);
	TRY(bpf_loader__attach(recorder->loader));
	TRY(open_sink(recorder, run));
	return describe_tasks(recorder, run);
}

static void set_enabled(struct recorder *recorder, const struct target *target, bool enabled)
{
	bool at_exec = target->kind == TARGET_COMMAND && !target->workload.started;
	u64 now_ns = clock__now_ns(CLOCK_MONOTONIC);

	if (enabled == recorder->enabled)
		return;
	recorder->enabled = enabled;
	recorder->summary.enabled_ns += enabled ? 0 : now_ns - recorder->toggled_ns;
	recorder->toggled_ns = now_ns;
	if (!at_exec)
		bpf_loader__set_gate(recorder->loader, GATE_MUTE);
	if (!enabled && !(target->kind == TARGET_COMMAND && target->workload.exited))
		usleep(GATE_SETTLE_US);
	evlist__set_enabled(&recorder->evlist, enabled, at_exec);
	bpf_loader__set_gate(recorder->loader, !enabled ? GATE_OFF :
					       at_exec  ? GATE_ON_AT_EXEC :
							  GATE_ON);
}

static void announce_enabled(struct recorder *recorder, const struct target *target, bool enabled)
{
	set_enabled(recorder, target, enabled);
	pr_info("Events %s", enabled ? "enabled" : "disabled");
}

static struct error *start(struct source *source, struct run *run)
{
	struct recorder *recorder = of(source);

	TRY(rate_guard__start(&recorder->guard, recorder->opts->max_rate, recorder->loader,
			      &recorder->evlist.evsels));
	TRY(leases__watch(&recorder->leases, &recorder->guard));
	if (recorder->opts->start_disabled)
		announce_enabled(recorder, run->target, false);
	else
		set_enabled(recorder, run->target, true);
	return NULL;
}

static struct error *commit(struct source *source, struct run *run)
{
	struct recorder *recorder = of(source);
	struct error *err = recorder->sink->commit ? recorder->sink->commit(recorder->sink) : NULL;

	recorder->switched_ms = run->start_ms;
	error__keep_first(&err, summary_file__commit(&recorder->summary_file));
	return err;
}

/* Does what --delay and --switch-output have made due, and returns how long until the next. */
static int keep_time(struct recorder *recorder, const struct run *run)
{
	const struct run_opts *opts = recorder->opts;
	u64 now = clock__now_ms(), next = now + recorder->sink->latency_ms;

	for (; recorder->nr_toggled < opts->toggles_ms.nr; recorder->nr_toggled++) {
		u64 due = run->start_ms + opts->toggles_ms.v[recorder->nr_toggled];

		if (due > now) {
			next = min(next, due);
			break;
		}
		announce_enabled(recorder, run->target,
				 (recorder->nr_toggled % 2 == 0) == opts->start_disabled);
	}
	if (opts->switch_ms) {
		if (now >= recorder->switched_ms + opts->switch_ms) {
			recorder->switched_ms = now;
			recorder->switch_due = true;
		}
		next = min(next, recorder->switched_ms + opts->switch_ms);
	}
	return recorder->switch_due || run->got_sigusr2 ? 0 : (int)(next - now);
}

/* The control channel is the first. */
static int watch(struct source *source, struct run *run, struct pollfd_list *fds)
{
	struct recorder *recorder = of(source);

	array__add(fds, (struct pollfd){ recorder->control.fd, POLLIN, 0 });
	array__add(fds, (struct pollfd){ bpf_loader__poll_fd(recorder->loader), POLLIN, 0 });
	if (recorder->chains)
		array__add(fds, (struct pollfd){ chains__poll_fd(recorder->chains), POLLIN, 0 });
	evlist__watch(&recorder->evlist, fds);
	return keep_time(recorder, run);
}

static void take_commands(struct recorder *recorder, struct run *run)
{
	const struct evsel_list *shown = &recorder->collector.shown;
	enum control_command command;

	control__read(&recorder->control);
	while ((command = control__next(&recorder->control))) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			announce_enabled(recorder, run->target, command == CONTROL_ENABLE);
		if (command == CONTROL_STOP) {
			set_enabled(recorder, run->target, false);
			run->completed = true;
		}
		for (size_t i = 0; command == CONTROL_EVLIST && i < shown->nr; i++)
			log__print(LOG_ERROR, "", "%s", shown->v[i]->name);
		control__acknowledge(&recorder->control);
	}
}

static struct error *work(struct source *source, struct run *run, const struct pollfd *fds)
{
	struct recorder *recorder = of(source);
	const struct run_opts *opts = recorder->opts;
	struct sink *sink = recorder->sink;
	u64 size_before = sink->file_size;

	if (fds[0].revents)
		take_commands(recorder, run);
	TRY(error__take_deferred());
	if (run->completed)
		return NULL;

	TRY(collector__drain(&recorder->collector, false));
	rate_guard__report(&recorder->guard);
	coverage__check(recorder->collector.coverage);
	if (collector__is_full(&recorder->collector)) {
		run->completed = true;
		return NULL;
	}
	if (opts->max_size && sink->total_size >= opts->max_size) {
		pr_warning("the output has reached --max-size, so the run ends here");
		run->completed = true;
		return NULL;
	}
	if (!recorder->switch_due && !run->got_sigusr2 &&
	    !(opts->switch_size && sink->file_size >= opts->switch_size &&
	      sink->file_size > size_before))
		return NULL;
	recorder->switch_due = run->got_sigusr2 = false;
	TRY(collector__switch(&recorder->collector, run->target, opts->tail_synthesize));
	return sink__flush(sink);
}

/* Leaves their JSON in JSON if the summary needs it. */
static struct error *dump_maps(const struct recorder *recorder, struct strbuf *json)
{
	const struct strlist *names = &recorder->opts->maps;
	const char *summary_path = recorder->opts->summary_path;
	struct sink *sink = recorder->sink;
	bool stdout_is_taken = sink->uses_stdout || (summary_path && streq(summary_path, "-"));
	STRBUF(text);

	if (!names->nr)
		return NULL;
	if (summary_path || sink->wants_json)
		TRY(map_dump__print(names, recorder->loader, sink->symbolizer, true, json));
	if (sink->wants_json)
		strbuf__addf(&text, "{\"maps\":%s}\n", json->data);
	else
		TRY(map_dump__print(names, recorder->loader, sink->symbolizer, false, &text));
	if (sink->put_text)
		return sink->put_text(sink, &text);
	if (!file__write_all(stdout_is_taken ? STDERR_FILENO : STDOUT_FILENO, text.data, text.len))
		return error__errno("cannot print the maps");
	return NULL;
}

static void print_summary(struct recorder *recorder, const struct run *run)
{
	struct escapes *escapes = &recorder->collector.escapes;
	struct summary *summary = &recorder->summary;

	summary__print(summary);
	escapes__warn(escapes, summary->lost_tracking);
	summary->gaps = coverage__finish(recorder->collector.coverage, summary->lost_tracking);
	if (!run->signal)
		escapes__tell_of_daemons(escapes, run->target);
	if (recorder->chains)
		chains__print_summary(recorder->chains);
}

/* Goes through with every step, whatever ERR and the steps before say. */
static struct error *finish(struct source *source, struct run *run, struct error *err)
{
	struct recorder *recorder = of(source);
	struct collector *collector = &recorder->collector;
	struct synthesizer synth = collector__synthesizer(collector, collector->shown.v[0]);
	struct sink *sink = recorder->sink;
	struct error *unsound;

	/* A command that comes along with the end is still answered. */
	if (poll(&(struct pollfd){ recorder->control.fd, POLLIN, 0 }, 1, 0) > 0)
		take_commands(recorder, run);
	rate_guard__stop(&recorder->guard);
	set_enabled(recorder, run->target, false);
	if (recorder->opts->tail_synthesize)
		synthesize__target(&synth, run->target);
	sink->is_ending = true;
	error__keep_first(&err, collector__drain(collector, true));
	evlist__check_coverage(&recorder->evlist);
	error__keep_first(&err, dump_maps(recorder, &recorder->summary.maps));
	leases__stop(&recorder->leases);
	summary__balance(&recorder->summary, collector);
	unsound = error__take_deferred();
	recorder->has_counts = !unsound;
	/* After "| head", only what puts the lines that were read in doubt is still said. */
	recorder->summary.reader_has_left = error__is_unread_stdout(err);
	if (recorder->summary.reader_has_left && !recorder->opts->verbose)
		log__configure(true, 0);
	error__keep_first(&err,
			  error__hint(unsound, "the run has no counts, as they might be wrong"));
	if (recorder->has_counts && !recorder->opts->is_self_test)
		print_summary(recorder, run);
	error__keep_first(&err, sink->finish ? sink->finish(sink) : NULL);
	return err;
}

static struct error *conclude(struct source *source, struct run *run __maybe_unused)
{
	const struct recorder *recorder = of(source);
	const struct summary_file *file = &recorder->summary_file;

	if (!recorder->has_counts || file->fd < 0)
		return NULL;
	return summary__write_json(&recorder->summary, file->fd, file->path);
}

static void close_recorder(struct source *source, struct run *run)
{
	struct recorder *recorder = of(source);
	bool waits = recorder->opts->is_self_test || run->failed || !run->started;

	summary__release(&recorder->summary);
	leases__release(&recorder->leases);
	coverage__delete(recorder->collector.coverage);
	probed_files__release(&recorder->files);
	rate_guard__release(&recorder->guard);
	evlist__close(&recorder->evlist);
	chains__delete(recorder->chains);
	if (recorder->loader)
		bpf_loader__delete(recorder->loader, waits && !run->signal);
	symbolizer__release(&recorder->symbolizer);
	collector__release(&recorder->collector);
	rendering__release(&recorder->rendering);
	evlist__release(&recorder->evlist);
	control__release(&recorder->control);
	summary_file__release(&recorder->summary_file);
}

void recorder__init(struct recorder *recorder, struct run_opts *opts, struct sink *sink)
{
	*recorder = (struct recorder){
		.source = { resolve, open_recorder, start, commit, watch, work, finish, conclude,
			    close_recorder },
		.opts = opts,
		.sink = sink,
		.summary.guard = &recorder->guard,
		.control = CONTROL_INIT,
		.summary_file = { .path = opts->summary_path, .fd = -1 },
	};
}

struct run_config recorder__config(const struct recorder *recorder)
{
	return (struct run_config){
		.target = &recorder->opts->target,
		.activity = "recording",
		.duration_ms = recorder->opts->duration_ms,
		.dry_run = recorder->opts->dry_run,
		.uses_stdout = recorder->sink->uses_stdout,
		.takes_sigusr2 = recorder->opts->switch_on_signal,
	};
}

int recorder__run(struct recorder *recorder, struct source *next)
{
	const struct run_config config = recorder__config(recorder);
	const char *control = recorder->opts->control;
	struct error *err = control ? control__open(&recorder->control, control) : NULL;

	if (err) {
		control__release(&recorder->control);
		return error__report(error__wrap(err, "option --control"));
	}
	return run_sources(&config, (struct source *[]){ &recorder->source, next, NULL });
}
