// SPDX-License-Identifier: GPL-2.0-only
/* perf-bpf list: names the events, tracepoints, markers and functions that there are. */
#include <limits.h>

#include "base/log.h"
#include "base/options.h"
#include "builtin.h"
#include "list/catalog.h"

static struct error *run_list(int argc, char **argv)
{
	struct catalog_opts opts = { 0 };
	bool quiet = false;
	u64 pid = 0;
	const struct option_spec specs[] = {
		OPT_STRING('x', "exec", &opts.exec, "FILE",
			   "list the functions and markers of this program or library"),
		OPT_U64('p', "pid", &pid, "PID", "list those of this process's files"),
		OPT_FLAG('v', "verbose", &opts.with_fields, "add their fields and parameters"),
		OPT_FLAG(0, "json", &opts.json, "print JSON"),
		OPT_FLAG('q', "quiet", &quiet, "print no notices"),
	};
	const struct option_table table = {
		.command = "list",
		.synopsis = "[-x FILE | -p PID] [OPTIONS] [GLOB]",
		.help = &list_help,
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
	};
	char **rest;

	TRY(options__parse(&table, argc, argv, &rest));
	if (rest[0] && rest[1])
		return error__hint(
			error__new(EINVAL, "list takes one glob, and '%s' is a second", rest[1]),
			"put a glob in quotes, or the shell may expand it");
	if (pid > INT_MAX)
		return error__new(EINVAL, "-p needs the number of a process");
	log__configure(quiet, 0);
	opts.pid = (pid_t)pid;
	opts.pattern = rest[0];
	return catalog__print(&opts);
}

int cmd_list(int argc, char **argv)
{
	struct error *err = run_list(argc, argv);

	return err ? error__report(err) : 0;
}
