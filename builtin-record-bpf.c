// SPDX-License-Identifier: GPL-2.0-only
/* perf-bpf record: runs BPF files and perf events, and writes perf.data. */
#include <zstd.h>

#include "base/text.h"
#include "builtin.h"
#include "run/file-sink.h"
#include "run/stack-counts.h"

/* A new option does not go here: see struct option_table. */
static const char released_options[] =
	"all-cpus branch-any branch-filter buildid-all call-graph cgroup clang-opt clang-path "
	"clockid compression-level control count cpu data delay dry-run event exclude-perf "
	"filter freq map-dump max-size mmap-pages no-bpf-event no-buildid no-buildid-cache "
	"no-inherit output overwrite per-thread period pid probe quiet raw-samples sample-cpu "
	"summary switch-max-files switch-output tail-synthesize tid timestamp "
	"timestamp-filename uid verbose vmlinux; max-rate";

static struct error *parse_compression(void *value, const char *text)
{
	u64 level = 1;

	if (text &&
	    (!text__to_u64(text + (text[0] == '='), &level) || level > (u64)ZSTD_maxCLevel()))
		return error__new(EINVAL, "'%s' is not a level from 0 to %d", text,
				  ZSTD_maxCLevel());
	*(int *)value = (int)level;
	return NULL;
}

static struct error *parse_options(int argc, char **argv, struct run_opts *run,
				   struct file_sink_opts *files)
{
	struct sampling *sampling = &run->sampling;
	struct data_opts *data = &files->data;
	bool always;
	const struct option_spec specs[] = {
		RUN_OPTIONS(run),
		OPT_CALLBACK('c', "count", run, "N", "sample one in N events",
			     run_opts__parse_period),
		OPT_STRING('o', "output", &data->path, "FILE",
			   "write here, not to perf.data; - is stdout"),
		OPT_FLAG('d', "data", &sampling->with_address, "add data addresses to samples"),
		OPT_FLAG('R', "raw-samples", &sampling->with_raw, "add raw records to all samples"),
		OPT_FLAG('P', "period", &sampling->with_period, "add the period to all samples"),
		OPT_FLAG(0, "sample-cpu", &sampling->with_cpu, "add the CPU to all samples"),
		OPT_FLAG('T', "timestamp", &always, "add the time to samples (always so)"),
		OPT_FLAG(0, "no-bpf-event", &always,
			 "write no records about BPF programs (always so)"),
		OPT_CALLBACK('b', "branch-any", sampling, NULL, "add the last branches taken",
			     sampling__parse_branches),
		OPT_CALLBACK('j', "branch-filter", sampling, "TYPES",
			     "add the last branches of these types", sampling__parse_branches),
		OPT_FLAG('B', "no-buildid", &data->no_build_ids, "leave out build IDs"),
		OPT_FLAG('N', "no-buildid-cache", &data->no_build_id_cache,
			 "do not keep sampled files in ~/.debug"),
		OPT_FLAG(0, "buildid-all", &data->all_build_ids,
			 "store the build IDs of all mapped files"),
		OPT_CALLBACK('z', "compression-level", &data->compression_level, "[=LEVEL]",
			     "compress with zstd", parse_compression),
		OPT_FLAG(0, "overwrite", &sampling->overwrite,
			 "keep only the newest samples, until a switch or the end"),
		OPT_FLAG(0, "tail-synthesize", &run->tail_synthesize,
			 "describe running tasks at the end, not the start"),
		OPT_CALLBACK(0, "switch-output", run, "[=WHEN]",
			     "start a new file on SIGUSR2, at a size or after a time",
			     run_opts__parse_switch),
		OPT_U64(0, "switch-max-files", &files->max_files, "N",
			"keep only the newest N of those files"),
		OPT_FLAG(0, "timestamp-filename", &files->timestamp,
			 "add the time to the file's name"),
		OPT_CALLBACK(0, "max-size", run, "SIZE", "end the run at this much output",
			     run_opts__parse_max_size),
	};
	const struct option_table table = {
		.command = "record",
		.synopsis = "[OPTIONS] [[--] COMMAND [ARG...]]",
		.help = &record_help,
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.released = released_options,
		.runs_command = true,
	};

	TRY(options__parse(&table, argc, argv, &run->target.command));
	if (files->max_files && !run_opts__switches_output(run))
		return error__new(EINVAL, "--switch-max-files needs --switch-output");
	files->timestamp |= run_opts__switches_output(run);
	data->unordered = run->tail_synthesize;
	return run_opts__complete(run);
}

int cmd_record(int argc, char **argv)
{
	__cleanup(run_opts__release) struct run_opts run = { 0 };
	struct file_sink_opts files = { .data.path = "perf.data" };
	struct error *err = parse_options(argc, argv, &run, &files);
	__cleanup(sink__deletep) struct sink *sink = NULL;
	struct recorder recorder;

	if (err)
		return error__report(err);
	sink = file_sink__new(&files);
	recorder__init(&recorder, &run, sink);
	return run_with_stacks(&recorder);
}
