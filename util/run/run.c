// SPDX-License-Identifier: GPL-2.0-only
#include "run/run.h"

#include <limits.h>
#include <signal.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "event/signals.h"
#include "kernel/privilege.h"
#include "kernel/tracefs.h"

#define TARGET_CHECK_MS 50

#define for_each_source(source, sources) \
	for (struct source *const *_at = (sources), *source; (source = *_at); _at++)

/* Takes STEP for each source that has it, and returns from the caller if one fails. */
#define TRY_STEP(step, sources, run)                                  \
	for_each_source(source, sources) {                            \
		TRY(source->step ? source->step(source, run) : NULL); \
	}

struct error *run__parse_duration(void *duration_ms, const char *text)
{
	if (!text__to_ms(text, duration_ms) || !*(u64 *)duration_ms)
		return error__new(
			EINVAL,
			"'%s' is not a time from 1ms to 30 years, such as 10, 0.5, 200ms or 5m",
			text);
	return NULL;
}

static void take_signals(struct run *run)
{
	for (int sig; (sig = signals__next(run->signal_fd));) {
		if (sig == SIGUSR2 && run->config->takes_sigusr2)
			run->got_sigusr2 = true;
		else if (sig != SIGCHLD)
			run->signal = sig;
	}
}

static struct error *check_signals(struct run *run)
{
	take_signals(run);
	return run->signal ? error__new(ECANCELED, "a signal has ended the run") : NULL;
}

static struct error *resolve(struct run *run, struct source *const *sources)
{
	privilege__raise_fd_limit();
	TRY(target__new(run->config->target, &run->target));
	if (!run->config->dry_run && run->target->kind != TARGET_CPUS)
		warm_up__begin(&run->warm_up);
	TRY_STEP(resolve, sources, run);
	return NULL;
}

static struct error *start(struct run *run, struct source *const *sources)
{
	struct workload *workload = &run->target->workload;

	TRY(signals__catch(&run->signal_fd));
	workload->stdout_to_stderr = run->config->uses_stdout;
	TRY(workload__fork(workload));
	TRY_STEP(open, sources, run);
	warm_up__end(&run->warm_up);
	tracefs__end_setup();
	TRY(check_signals(run));
	TRY_STEP(start, sources, run);
	TRY(error__take_deferred());
	TRY(workload__start(workload));
	run->started = true;
	run->start_ms = run->checked_ms = clock__now_ms();
	TRY_STEP(commit, sources, run);
	if (!workload->argv && run->config->duration_ms)
		pr_info("%s for %.10g s; Ctrl-C ends the run sooner", run->config->activity,
			(double)run->config->duration_ms / 1000);
	else if (!workload->argv)
		pr_info("%s; Ctrl-C ends the run", run->config->activity);
	return NULL;
}

/* Until --duration ends the run. The start was rounded down, so it takes one millisecond more. */
static int time_left_ms(const struct run *run)
{
	u64 due_ms = run->start_ms + run->config->duration_ms + 1;
	u64 left_ms;

	if (!run->config->duration_ms)
		return INT_MAX;
	left_ms = due_ms - min(due_ms, clock__now_ms());
	return (int)min(left_ms, (u64)INT_MAX);
}

static bool is_over(struct run *run, bool has_signals)
{
	u64 now_ms = clock__now_ms();
	bool is_due = now_ms >= run->checked_ms + TARGET_CHECK_MS;

	if (has_signals)
		take_signals(run);
	run->expired = !time_left_ms(run);
	run->completed |= run->expired;
	if (is_due) {
		run->checked_ms = now_ms;
		run->completed |= target__has_exited(run->target);
	}
	if (has_signals || is_due)
		workload__has_exited(&run->target->workload);
	return run->signal || run->completed || run->target->workload.exited;
}

static struct error *observe(struct run *run, struct source *const *sources)
{
	__autoarray struct pollfd_list fds = { 0 };
	__autoarray ARRAY(size_t) starts = { 0 };

	while (!run->completed) {
		int timeout_ms = time_left_ms(run);

		fds.nr = starts.nr = 0;
		array__add(&fds, (struct pollfd){ run->signal_fd, POLLIN, 0 });
		for_each_source(source, sources) {
			array__add(&starts, fds.nr);
			if (source->watch)
				timeout_ms = min(timeout_ms, source->watch(source, run, &fds));
		}
		poll(fds.v, fds.nr, timeout_ms);
		if (is_over(run, fds.v[0].revents))
			break;
		for (size_t i = 0; i < starts.nr; i++) {
			if (sources[i]->work)
				TRY(sources[i]->work(sources[i], run, fds.v + starts.v[i]));
		}
	}
	return NULL;
}

static struct error *execute(struct run *run, struct source *const *sources)
{
	struct error *err;

	TRY(resolve(run, sources));
	if (run->config->dry_run)
		return NULL;
	err = start(run, sources);
	if (run->started) {
		err = err ?: observe(run, sources);
		for_each_source(source, sources)
			err = source->finish ? source->finish(source, run, err) : err;
		for_each_source(source, sources)
			error__keep_first(&err,
					  source->conclude ? source->conclude(source, run) : NULL);
		return err;
	}
	if (!err || err->code != ECANCELED)
		return err;
	take_signals(run);
	if (!run->signal)
		return err;
	error__delete(err);
	return NULL;
}

/* Call it with the probes gone: a command may take its time to leave. Returns the exit status. */
static int stop_command(struct run *run)
{
	struct workload *workload;
	bool was_running;

	if (!run->target)
		return EXIT_TOOL_FAILED;
	workload = &run->target->workload;
	if (!run->started && workload->exited)
		return workload->status;
	was_running = run->started && !workload__has_exited(workload);
	workload__stop(workload, run->signal_fd);
	if (run->failed)
		return EXIT_TOOL_FAILED;
	if (!run->started)
		return run->signal ? EXIT_SIGNAL_BASE + run->signal : 0;
	if (run->completed && was_running && workload->status == EXIT_SIGNAL_BASE + SIGTERM &&
	    (run->expired || !run->config->reports_sigterm))
		return 0;
	return workload->status;
}

int run_sources(const struct run_config *config, struct source *const *sources)
{
	ERROR_SLOT(deferred);
	struct run run = { .config = config, .signal_fd = -1 };
	struct error *err = execute(&run, sources);
	int status;

	run.failed = err != NULL;
	if (config->error)
		*config->error = err;
	else if (err)
		error__report(privilege__explain_limit(err));
	warm_up__end(&run.warm_up);
	for_each_source(source, sources) {
		if (source->close)
			source->close(source, &run);
	}
	status = stop_command(&run);
	machine__release(&run.machine);
	target__delete(run.target);
	closep(&run.signal_fd);
	return status;
}
