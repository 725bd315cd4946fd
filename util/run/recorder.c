// SPDX-License-Identifier: GPL-2.0-only
#include "run/recorder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/safe-file.h"
#include "base/text.h"
#include "event/signals.h"
#include "event/warm-up.h"
#include "kernel/privilege.h"
#include "loader/probed-files.h"
#include "print/btf-value.h"
#include "print/map-dump.h"
#include "run/collector.h"
#include "run/control.h"
#include "run/coverage/leases.h"
#include "run/coverage/text-copies.h"
#include "run/events.h"
#include "run/max-rate.h"
#include "run/summary.h"

#define TARGET_CHECK_MS 50

struct run {
	struct run_opts *opts;
	struct sink *sink;
	struct target *target;
	struct bpf_loader *loader;
	struct evlist evlist;
	struct chains *chains; /* or NULL */
	struct collector collector;
	struct control control;
	struct rate_guard guard;
	struct probed_files files;
	struct leases leases;
	struct coverage *coverage; /* or NULL */
	struct warm_up warm_up;
	int signal_fd, summary_fd;
	bool summary_is_new;

	bool started, enabled;
	int signal;     /* that ended the run; or 0 */
	bool completed; /* it ended as the options asked, while the command still ran */
	bool switch_due;

	u64 start_ms, switched_ms, checked_ms;
	size_t nr_toggled;
	u64 toggled_ns, enabled_ns; /* when the events last were switched; how long they were on */
};

static struct error *resolve(struct run *run)
{
	struct run_opts *opts = run->opts;
	const struct target *target;

	if (opts->control)
		TRY(error__wrap(control__open(&run->control, opts->control), "option --control"));
	privilege__raise_fd_limit();
	TRY(target__new(&opts->target, &run->target));
	target = run->target;
	if (!opts->dry_run && target->kind != TARGET_CPUS)
		warm_up__begin(&run->warm_up);
	opts->sampling.no_inherit = !target->inherit;
	opts->sampling.with_cpu |= target->kind == TARGET_CPUS;
	if (target->pids.nr || target->tids.nr)
		opts->loader.pid = procfs__live_thread(target->pids.nr ? target->pids.v[0] :
									 target->tids.v[0]);
	if (target->kind == TARGET_COMMAND)
		opts->loader.command = target->workload.argv[0];
	run->loader = bpf_loader__new(&opts->loader);
	bpf_loader__set_target(run->loader, target);
	TRY(run_events__resolve(opts, run->loader));
	bpf_loader__list_files(run->loader, &run->files);
	return map_dump__check(&opts->maps, run->loader);
}

static struct error *describe(const struct run *run)
{
	STRBUF(text);

	TRY(run_events__describe(run->opts, run->loader, &text));
	fputs(strbuf__str(&text), stdout);
	return NULL;
}

/* The kernel stamps records with the clock that we name, and ring buffer maps have only this one.
 */
static void choose_clock(struct run *run)
{
	struct sampling *sampling = &run->opts->sampling;

	if (bpf_loader__poll_fd(run->loader) >= 0 && !sampling->use_clock) {
		sampling->use_clock = true;
		sampling->clock = CLOCK_MONOTONIC;
	}
}

/* A bad path should stop the run before it starts, but an earlier summary stays until it has. */
static struct error *open_summary(struct run *run)
{
	const char *path = run->opts->summary_path;
	struct stat summary, output;

	if (!path)
		return NULL;
	if (streq(path, "-")) {
		run->summary_fd = fcntl(run->sink->uses_stdout ? STDERR_FILENO : STDOUT_FILENO,
					F_DUPFD_CLOEXEC, 0);
	} else {
		TRY(safe_file__open_in_place(path, O_WRONLY | O_CREAT, &run->summary_fd,
					     &run->summary_is_new));
	}
	if (run->summary_fd < 0 || fstat(run->summary_fd, &summary) < 0)
		return error__errno("cannot write to '%s'", path);
	if (S_ISREG(summary.st_mode) && stat(run->sink->path, &output) == 0 &&
	    summary.st_dev == output.st_dev && summary.st_ino == output.st_ino)
		return error__new(EINVAL, "--summary names the output file, '%s'", path);
	return NULL;
}

static struct error *empty_summary(const struct run *run)
{
	const char *path = run->opts->summary_path;

	if (path && !streq(path, "-") && ftruncate(run->summary_fd, 0) < 0 && errno != EINVAL)
		return error__errno("cannot write to '%s'", path);
	return NULL;
}

static struct error *set_up(struct run *run)
{
	struct workload *workload = &run->target->workload;
	__autoarray struct tail_slots slots = { 0 };

	TRY(text_copies__check_command(run->target, &run->files));
	TRY(signals__catch(&run->signal_fd));
	workload->stdout_to_stderr = run->sink->uses_stdout;
	TRY(workload__fork(workload));
	TRY(bpf_loader__load(run->loader, run->target));
	TRY(leases__take(&run->leases, &run->files, run->loader));
	choose_clock(run);
	TRY(run_events__add(run->opts, run->loader, &run->evlist));
	run_events__list_slots(run->loader, &run->evlist.evsels, &slots);
	TRY(chains__open(&run->evlist, &slots, run->target, &run->chains));
	collector__init(&run->collector, &run->evlist, run->loader, run->target, run->sink);
	run->collector.chains = run->chains;
	run->evlist.ring_size = run->opts->ring_size;
	run->evlist.enable_on_exec = !run->opts->start_disabled;
	TRY(evlist__open(&run->evlist, run->target));
	warm_up__end(&run->warm_up);
	TRY(bpf_loader__attach(run->loader));
	run->sink->loader = run->loader;
	run->sink->target = run->target;
	run->sink->symbolizer = symbolizer__new();
	run->sink->needs_mappings =
		run->opts->maps.nr && bpf_loader__has_struct(run->loader, BTF_VALUE_STACK);
	TRY(run->sink->open(run->sink, &run->evlist.evsels));
	return open_summary(run);
}

static void set_enabled(struct run *run, bool enabled)
{
	bool at_exec = run->target->kind == TARGET_COMMAND && !run->target->workload.started;
	u64 now_ns = clock__now_ns(CLOCK_MONOTONIC);

	if (enabled == run->enabled)
		return;
	run->enabled = enabled;
	run->enabled_ns += enabled ? 0 : now_ns - run->toggled_ns;
	run->toggled_ns = now_ns;
	if (!at_exec)
		bpf_loader__set_gate(run->loader, GATE_MUTE);
	if (!enabled && !(run->target->kind == TARGET_COMMAND && run->target->workload.exited))
		usleep(GATE_SETTLE_US);
	evlist__set_enabled(&run->evlist, enabled, at_exec);
	bpf_loader__set_gate(run->loader, !enabled ? GATE_OFF :
					  at_exec  ? GATE_ON_AT_EXEC :
						     GATE_ON);
}

static void announce_enabled(struct run *run, bool enabled)
{
	set_enabled(run, enabled);
	pr_info("Events %s", enabled ? "enabled" : "disabled");
}

static void take_signals(struct run *run)
{
	for (int sig; (sig = signals__next(run->signal_fd));) {
		if (sig == SIGUSR2 && run->opts->switch_on_signal)
			run->switch_due = true;
		else if (sig != SIGCHLD)
			run->signal = sig;
	}
}

/* Later errors are mostly echoes of the first. */
static void keep_first(struct error **first, struct error *err)
{
	if (*first)
		error__delete(err);
	else
		*first = err;
}

/* Tracking is on before the tasks are described, so that no change to them falls in between. */
static struct error *start(struct run *run)
{
	struct synthesizer synth =
		collector__synthesizer(&run->collector, run->collector.shown.v[0]);
	struct error *err;

	evlist__set_enabled(&run->evlist, false, true);
	synthesize__kernel(&synth);
	if (!run->opts->tail_synthesize)
		synthesize__target(&synth, run->target);
	TRY(run->sink->flush(run->sink));
	run->coverage =
		coverage__start(&run->files, run->loader, &run->evlist, run->collector.tracking);
	run->collector.coverage = run->coverage;
	take_signals(run);
	if (run->signal)
		return NULL;
	TRY(rate_guard__start(&run->guard, run->opts->max_rate, run->loader, &run->evlist.evsels));
	TRY(leases__watch(&run->leases, &run->guard));
	if (run->opts->start_disabled)
		announce_enabled(run, false);
	else
		set_enabled(run, true);
	TRY(error__take_deferred());
	TRY(workload__start(&run->target->workload));
	run->started = true;
	run->start_ms = run->switched_ms = run->checked_ms = clock__now_ms();
	err = run->sink->commit(run->sink);
	keep_first(&err, empty_summary(run));
	TRY(err);
	if (!run->target->workload.argv)
		pr_info("recording; Ctrl-C ends the run");
	return NULL;
}

static void take_commands(struct run *run)
{
	enum control_command command;

	control__read(&run->control);
	while ((command = control__next(&run->control))) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			announce_enabled(run, command == CONTROL_ENABLE);
		if (command == CONTROL_STOP) {
			set_enabled(run, false);
			run->completed = true;
		}
		for (size_t i = 0; command == CONTROL_EVLIST && i < run->collector.shown.nr; i++)
			log__print(LOG_ERROR, "", "%s", run->collector.shown.v[i]->name);
		control__acknowledge(&run->control);
	}
}

/* Does what the time has come for, and returns how long until the next such thing. */
static int keep_time(struct run *run)
{
	const struct run_opts *opts = run->opts;
	u64 now = clock__now_ms(), next = now + run->sink->latency_ms;

	for (; run->nr_toggled < opts->toggles_ms.nr; run->nr_toggled++) {
		u64 due = run->start_ms + opts->toggles_ms.v[run->nr_toggled];

		if (due > now) {
			next = min(next, due);
			break;
		}
		announce_enabled(run, (run->nr_toggled % 2 == 0) == opts->start_disabled);
	}
	if (opts->switch_ms) {
		if (now >= run->switched_ms + opts->switch_ms) {
			run->switched_ms = now;
			run->switch_due = true;
		}
		next = min(next, run->switched_ms + opts->switch_ms);
	}
	if (now >= run->checked_ms + TARGET_CHECK_MS) {
		run->checked_ms = now;
		run->completed |= target__has_exited(run->target);
		workload__has_exited(&run->target->workload);
	}
	return run->switch_due || run->completed ? 0 : (int)(next - now);
}

static struct error *collect(struct run *run)
{
	const struct run_opts *opts = run->opts;

	for (;;) {
		struct pollfd fds[] = {
			{ run->signal_fd, POLLIN, 0 },
			{ run->control.fd, POLLIN, 0 },
			{ bpf_loader__poll_fd(run->loader), POLLIN, 0 },
			{ run->chains ? chains__poll_fd(run->chains) : -1, POLLIN, 0 },
		};
		u64 size_before = run->sink->file_size;

		evlist__wait(&run->evlist, fds, ARRAY_SIZE(fds), keep_time(run));
		if (fds[0].revents) {
			take_signals(run);
			workload__has_exited(&run->target->workload);
		}
		if (fds[1].revents)
			take_commands(run);
		TRY(error__take_deferred());
		if (run->signal || run->completed || run->target->workload.exited)
			return NULL;

		TRY(collector__drain(&run->collector, false));
		rate_guard__report(&run->guard);
		coverage__check(run->coverage);
		if (opts->max_size && run->sink->total_size >= opts->max_size) {
			pr_warning("the output has reached --max-size, so the run ends here");
			run->completed = true;
			return NULL;
		}
		if (opts->switch_size && run->sink->file_size >= opts->switch_size &&
		    run->sink->file_size > size_before)
			run->switch_due = true;
		if (run->switch_due) {
			run->switch_due = false;
			TRY(collector__switch(&run->collector, run->target, opts->tail_synthesize));
			TRY(run->sink->flush(run->sink));
		}
	}
}

/* Leaves their JSON in JSON if the summary needs it. */
static struct error *dump_maps(const struct run *run, struct strbuf *json)
{
	const struct strlist *names = &run->opts->maps;
	const char *summary_path = run->opts->summary_path;
	struct sink *sink = run->sink;
	bool stdout_is_taken = sink->uses_stdout || (summary_path && streq(summary_path, "-"));
	STRBUF(text);

	if (!names->nr)
		return NULL;
	if (summary_path || sink->wants_json)
		TRY(map_dump__print(names, run->loader, sink->symbolizer, true, json));
	if (sink->wants_json)
		strbuf__addf(&text, "{\"maps\":%s}\n", json->data);
	else
		TRY(map_dump__print(names, run->loader, sink->symbolizer, false, &text));
	if (sink->put_text)
		return sink->put_text(sink, &text);
	if (!file__write_all(stdout_is_taken ? STDERR_FILENO : STDOUT_FILENO, text.data, text.len))
		return error__errno("cannot print the maps");
	return NULL;
}

/* Goes through with every step, whatever ERR and the steps before say. */
static struct error *finish(struct run *run, struct error *err)
{
	struct synthesizer synth =
		collector__synthesizer(&run->collector, run->collector.shown.v[0]);
	__cleanup(summary__release) struct summary summary = { .guard = &run->guard };
	struct error *unsound;

	rate_guard__stop(&run->guard);
	set_enabled(run, false);
	if (run->opts->tail_synthesize)
		synthesize__target(&synth, run->target);
	run->sink->is_ending = true;
	keep_first(&err, collector__drain(&run->collector, true));
	evlist__check_cpus(&run->evlist);
	keep_first(&err, dump_maps(run, &summary.maps));
	leases__stop(&run->leases);
	summary.enabled_ns = run->enabled_ns;
	summary__balance(&summary, &run->collector);
	unsound = error__take_deferred();
	if (unsound) {
		keep_first(&err,
			   error__hint(unsound, "the run has no counts, as they might be wrong"));
		keep_first(&err, run->sink->finish(run->sink));
		return err;
	}
	summary__print(&summary);
	escapes__warn(&run->collector.escapes, summary.lost_tracking);
	summary.gaps = coverage__finish(run->coverage, summary.lost_tracking);
	if (!run->signal)
		escapes__tell_of_daemons(&run->collector.escapes, run->target);
	if (run->chains)
		chains__print_summary(run->chains);
	keep_first(&err, run->sink->finish(run->sink));
	if (run->summary_fd >= 0)
		keep_first(&err,
			   summary__write_json(&summary, run->summary_fd, run->opts->summary_path));
	return err;
}

static struct error *execute(struct run *run)
{
	struct error *err;

	TRY(resolve(run));
	if (run->opts->dry_run)
		return describe(run);
	err = set_up(run) ?: start(run);
	if (run->started)
		return finish(run, err ?: collect(run));
	if (!err || err->code != ECANCELED)
		return err;
	take_signals(run);
	if (!run->signal)
		return err;
	error__delete(err);
	return NULL;
}

/* Call it with the probes gone: a command may take its time to leave. */
static int stop_command(struct run *run, bool failed)
{
	struct workload *workload;
	bool was_running;

	if (!run->target)
		return EXIT_TOOL_FAILED;
	workload = &run->target->workload;
	if (!run->started) {
		if (workload->exited)
			return workload->status;
		return failed ? EXIT_TOOL_FAILED : run->signal ? EXIT_SIGNAL_BASE + run->signal : 0;
	}
	was_running = !workload__has_exited(workload);
	workload__stop(workload, run->signal_fd);
	if (failed)
		return EXIT_TOOL_FAILED;
	if (run->completed && was_running && workload->status == EXIT_SIGNAL_BASE + SIGTERM)
		return 0;
	return workload->status;
}

int run__main(struct run_opts *opts, struct sink *sink)
{
	struct run run = {
		.opts = opts,
		.sink = sink,
		.control = CONTROL_INIT,
		.signal_fd = -1,
		.summary_fd = -1,
	};
	struct error *err = execute(&run);
	bool failed = err != NULL;
	int status;

	if (err)
		error__report(privilege__explain_limit(err));
	leases__release(&run.leases);
	coverage__delete(run.coverage);
	probed_files__release(&run.files);
	rate_guard__release(&run.guard);
	warm_up__end(&run.warm_up);
	evlist__close(&run.evlist);
	chains__delete(run.chains);
	if (run.loader)
		bpf_loader__delete(run.loader, (failed || !run.started) && !run.signal);
	status = stop_command(&run, failed);

	symbolizer__delete(take_ptr(sink->symbolizer));
	collector__release(&run.collector);
	evlist__release(&run.evlist);
	target__delete(run.target);
	control__release(&run.control);
	closep(&run.signal_fd);
	if (run.summary_is_new && run.summary_fd >= 0 && !run.started)
		error__delete(safe_file__remove(opts->summary_path));
	closep(&run.summary_fd);
	return status;
}
