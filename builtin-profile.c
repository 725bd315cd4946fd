// SPDX-License-Identifier: GPL-2.0-only
#include "base/log.h"
#include "base/options.h"
#include "builtin.h"
#include "profile/counter.h"
#include "profile/export.h"
#include "run/run.h"
#include "run/sampler.h"

/* A new option does not go here: see struct option_table. */
static const char released_options[] =
	"all-cpus cgroup count cpu diff event freq inline interval map-entries no-inherit "
	"off-cpu output pid quiet summary tid verbose";

static struct error *compare_profiles(const struct sampler_opts *opts, char **files)
{
	const struct target_opts *target = &opts->target;

	if (!files[0] || !files[1] || files[2])
		return error__new(EINVAL, "--diff takes two profiles: BEFORE AFTER");
	if (target->pids || target->tids || target->cpus || target->cgroup || target->all_cpus ||
	    target->no_inherit || opts->events.nr || opts->sampling.freq_hz ||
	    opts->sampling.period || opts->off_cpu || opts->with_inlines || opts->interval_s ||
	    opts->duration_ms || opts->summary_path)
		return error__new(EINVAL, "--diff samples nothing: its only other option is -o");
	return export__compare(&opts->outputs, files[0], files[1]);
}

/* The two files of --diff are not a command, so options may follow them. */
static bool starts_with_diff(char **argv)
{
	for (argv++; *argv && **argv == '-' && !streq(*argv, "--"); argv++) {
		if (streq(*argv, "--diff"))
			return true;
		if (argv[1] && (streq(*argv, "-o") || streq(*argv, "--output")))
			argv++;
	}
	return false;
}

int cmd_profile(int argc, char **argv)
{
	struct sampler_opts opts = { .map_entries = STACK_COUNTER_MAP_ENTRIES };
	bool diff = false, quiet = false;
	unsigned int verbose = 0;
	const struct option_spec specs[] = {
		OPT_LIST('o', "output", &opts.outputs, "FILE",
			 "write .folded, .svg, .html, .pb.gz or .data; may be repeated"),
		OPT_LIST('e', "event", &opts.events, "EVENT",
			 "the event to sample (default: cycles, or else cpu-clock)"),
		OPT_CALLBACK('F', "freq", &opts.sampling, "HZ", "samples a second (default: 999)",
			     sampling__parse_freq),
		OPT_CALLBACK('c', "count", &opts.sampling, "N", "sample every Nth event",
			     sampling__parse_period),
		TARGET_OPTIONS(&opts.target),
		OPT_FLAG(0, "off-cpu", &opts.off_cpu, "measure time spent blocked instead"),
		OPT_FLAG(0, "inline", &opts.with_inlines, "show inlined calls as frames"),
		DURATION_OPTION(&opts.duration_ms),
		OPT_U64(0, "interval", &opts.interval_s, "SECONDS", "write files for each period"),
		OPT_U64(0, "map-entries", &opts.map_entries, "N",
			"stacks that the kernel counts at once (default: 65536)"),
		OPT_STRING(0, "summary", &opts.summary_path, "FILE", "write the totals as JSON"),
		OPT_FLAG(0, "diff", &diff, "compare two saved profiles: --diff BEFORE AFTER"),
		OPT_FLAG('q', "quiet", &quiet, "print only warnings and errors"),
		OPT_COUNT('v', "verbose", &verbose, "say more; may be repeated"),
	};
	const struct option_table table = {
		.command = "profile",
		.synopsis = "[OPTIONS] [[--] COMMAND [ARG...]]",
		.help = &profile_help,
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.released = released_options,
		.runs_command = !starts_with_diff(argv),
	};
	struct error *err = options__parse(&table, argc, argv, &opts.target.command);
	int status = EXIT_TOOL_FAILED;

	log__configure(quiet, verbose);
	if (!err && diff) {
		err = compare_profiles(&opts, opts.target.command);
		status = err ? EXIT_TOOL_FAILED : 0;
	} else if (!err) {
		status = sampler__run(&opts);
	}
	if (err)
		error__report(err);
	strlist__release(&opts.events);
	strlist__release(&opts.outputs);
	return status;
}
