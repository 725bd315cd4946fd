/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_RUN_H
#define PERF_BPF_RUN_RUN_H

/*
 * A run from start to end. It owns the target, the signals, the machine and the one poll loop, and
 * drives a list of sources that do the observing: run/recorder.h for `record`, `trace` and the
 * self-test, run/sampler.h for `profile`, and run/stack-counts.h for the stacks that the
 * recorder's programs take.
 */

#include "event/evlist.h"
#include "event/warm-up.h"
#include "machine/machine.h"

struct run;

/* The steps are listed in their order. Each is taken for all sources in turn, and may be NULL. */
struct source {
	/* The target is known. This changes nothing on the system, and a dry run ends after it. */
	struct error *(*resolve)(struct source *source, struct run *run);
	/* The command is forked and waits. Opens events, and enables no more than tracking. */
	struct error *(*open)(struct source *source, struct run *run);
	/* Enables the events. The command starts right after. */
	struct error *(*start)(struct source *source, struct run *run);
	/* The run has really started, so files may now replace older ones. */
	struct error *(*commit)(struct source *source, struct run *run);

	/* Appends what to wait for, and returns the longest wait in milliseconds. */
	int (*watch)(struct source *source, struct run *run, struct pollfd_list *fds);
	/* After each wait. FDS are those that `watch` added. An error ends the run. */
	struct error *(*work)(struct source *source, struct run *run, const struct pollfd *fds);

	/*
	 * Once the run has started, whatever ERR says. Takes ERR over, and returns the first error.
	 */
	struct error *(*finish)(struct source *source, struct run *run, struct error *err);
	/* Likewise, once all have finished. A script may take what it writes as the sign of that.
	 */
	struct error *(*conclude)(struct source *source, struct run *run);
	/*
	 * Always, and before a command that still runs is stopped. Takes all probes and events
	 * down.
	 */
	void (*close)(struct source *source, struct run *run);
};

struct run_config {
	const struct target_opts *target;
	const char *activity; /* for "recording; Ctrl-C ends the run" */
	u64 duration_ms;      /* 0 for no limit */
	bool dry_run;
	bool uses_stdout;     /* the command's output then goes to stderr */
	bool takes_sigusr2;   /* that signal then only sets `got_sigusr2` */
	bool reports_sigterm; /* a command that we stop because the target has gone gives 143 */
	struct error **error; /* where an error goes in place of stderr; or NULL */
};

struct run {
	const struct run_config *config;
	struct target *target;
	struct machine machine;
	struct warm_up warm_up;
	int signal_fd;

	bool started, failed;
	int signal;     /* that ended the run; or 0 */
	bool completed; /* it ended as the options asked, while the command still ran */
	bool expired;   /* and that was by `duration_ms` */
	bool got_sigusr2;
	u64 start_ms, checked_ms;
};

/* The parser of --duration, which takes a u64. */
struct error *run__parse_duration(void *duration_ms, const char *text);

#define DURATION_OPTION(ms)                                                       \
	OPT_CALLBACK(0, "duration", ms, "SECONDS", "end the run after this long", \
		     run__parse_duration)

/* SOURCES ends with NULL. Returns the exit status. */
int run_sources(const struct run_config *config, struct source *const *sources);

#endif
