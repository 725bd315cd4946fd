// SPDX-License-Identifier: GPL-2.0-only
/* perf-bpf trace: runs BPF files and perf events, and prints their samples as they happen. */
#include "builtin.h"
#include "record/run.h"
#include "trace/printer.h"

static struct error *parse_options(int argc, char **argv, struct run_opts *run,
				   struct printer_opts *printer)
{
	const struct option_spec specs[] = {
		RUN_OPTIONS(run),
		OPT_STRING('o', "output", &printer->path, "FILE", "write here, not to stdout"),
		OPT_FLAG(0, "json", &printer->json, "print one JSON object a line"),
	};
	const struct option_table table = {
		.command = "trace",
		.synopsis = "[OPTIONS] [[--] COMMAND [ARG...]]",
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.runs_command = true,
	};

	TRY(options__parse(&table, argc, argv, &run->target.command));
	if (!run->specs.nr)
		return error__hint(error__new(EINVAL, "there is nothing to trace"),
				   "name a probe with --probe, or a BPF file or an event with -e");
	printer->absolute_times = run->sampling.use_clock;
	if (!run->sampling.use_clock)
		TRY(sampling__parse_clock(&run->sampling, "monotonic"));
	run->sampling.with_cpu = true;
	run->loader.capture_printk = true;
	return run_opts__complete(run);
}

int cmd_trace(int argc, char **argv)
{
	__cleanup(run_opts__release) struct run_opts run = { 0 };
	struct printer_opts printer = { .path = "-" };
	struct error *err = parse_options(argc, argv, &run, &printer);
	__cleanup(printer__deletep) struct sink *sink = NULL;

	if (err)
		return error__report(err);
	sink = printer__new(&printer);
	return run__main(&run, sink);
}
