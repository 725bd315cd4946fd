// SPDX-License-Identifier: GPL-2.0-only
/* perf-bpf trace: runs BPF files and perf events, and prints their samples as they happen. */
#include "builtin.h"
#include "probe/syntax/parse.h"
#include "probe/syntax/token.h"
#include "profile/export.h"
#include "run/stack-counts.h"
#include "trace/printer.h"
#include "trace/stack-profile.h"

/* A new option does not go here: see struct option_table. */
static const char released_options[] =
	"all-cpus by call-graph cgroup clang-opt clang-path clockid control count cpu delay "
	"dry-run event exclude-perf filter freq hist interval json map-dump mmap-pages "
	"no-inherit output per-thread pid probe quiet sum summary tid uid verbose vmlinux; "
	"max-rate";

#define MIN_INTERVAL_S 0.1
#define MAX_INTERVAL_S 1e6

/* The default output, told from "-o -" by its address. */
static const char standard_output[] = "-";

/* Statistics have the counts for a histogram of the same value, so those two can go together. */
static struct error *set_kind(struct aggregate_opts *aggregate, enum aggregate_kind kind,
			      const char *value)
{
	bool is_pair = value && min(kind, aggregate->kind) == AGGREGATE_HISTOGRAM &&
		       max(kind, aggregate->kind) == AGGREGATE_STATS;

	if (is_pair && !streq(value, aggregate->value))
		return error__new(EINVAL, "--stats and --hist must have the same value");
	if (aggregate->kind && !is_pair)
		return error__new(EINVAL,
				  "only one of --count, --sum and --hist or --stats can be given");
	if (value && !*value)
		return error__new(EINVAL, "no field is named");
	aggregate->kind = max(kind, aggregate->kind);
	aggregate->has_bars |= kind == AGGREGATE_HISTOGRAM;
	aggregate->value = value;
	return NULL;
}

static struct error *parse_count(void *aggregate, const char *unused __maybe_unused)
{
	return set_kind(aggregate, AGGREGATE_COUNT, NULL);
}

static struct error *parse_sum(void *aggregate, const char *field)
{
	return set_kind(aggregate, AGGREGATE_SUM, field);
}

static struct error *parse_hist(void *aggregate, const char *field)
{
	return set_kind(aggregate, AGGREGATE_HISTOGRAM, field);
}

static struct error *parse_stats(void *aggregate, const char *field)
{
	return set_kind(aggregate, AGGREGATE_STATS, field);
}

static struct error *parse_step(void *step, const char *text)
{
	__autofree char *copy = xstrdup(text);

	if (!token__to_number(text__trim(copy), step) || !*(u64 *)step)
		return error__new(EINVAL,
				  "'%s' is not a whole number above 0, such as 100, 4k or 10ms",
				  text);
	return NULL;
}

static struct error *parse_top(void *top, const char *text)
{
	__autofree char *copy = xstrdup(text);

	if (!text__to_u64(text__trim(copy), top) || !*(u64 *)top)
		return error__new(EINVAL, "'%s' is not a number of rows above 0", text);
	return NULL;
}

static struct error *parse_by(void *value, const char *text)
{
	struct aggregate_opts *aggregate = value;
	STRLIST(fields);

	strlist__split_outside(&fields, text, ",");
	array__for_each(field, &fields) {
		if (streq(*field, "stack"))
			aggregate->by_stack = true;
		else if (!strlist__has(&aggregate->by, *field))
			strlist__add(&aggregate->by, *field);
	}
	return fields.nr ? NULL : error__new(EINVAL, "no field is named");
}

static struct error *parse_interval(void *interval_ms, const char *text)
{
	u64 *ms = interval_ms;

	if (!text__to_ms(text, ms) || (double)*ms < MIN_INTERVAL_S * 1000 ||
	    (double)*ms > MAX_INTERVAL_S * 1000)
		return error__new(EINVAL, "'%s' is not a number of seconds from %g to %.0f", text,
				  MIN_INTERVAL_S, MAX_INTERVAL_S);
	return NULL;
}

/* Without a table the spans are listed, each with its stack. */
static struct error *check_outstanding(struct run_opts *run)
{
	struct aggregate_opts *aggregate = &run->loader.aggregate;

	array__for_each(spec, &run->specs) {
		if (!spec->is_one_liner)
			return error__new(
				EINVAL, "--outstanding takes --from, --to and --probe, but no -e");
	}
	if (aggregate->clears)
		return error__new(EINVAL,
				  "--outstanding reports one moment, so it takes no --clear");
	if (aggregate->kind || aggregate->top)
		return NULL;
	aggregate->kind = AGGREGATE_COUNT;
	aggregate->lists_spans = aggregate->by_stack = true;
	return NULL;
}

static struct error *check_aggregate(struct run_opts *run, const struct printer_opts *printer)
{
	struct aggregate_opts *aggregate = &run->loader.aggregate;

	if ((aggregate->by.nr || aggregate->by_stack) && !aggregate->kind)
		aggregate->kind = AGGREGATE_COUNT;
	if (aggregate->is_outstanding)
		TRY(check_outstanding(run));
	if (aggregate->step && !aggregate->has_bars)
		return error__new(EINVAL, "--step needs --hist");
	if (aggregate->clears && !printer->interval_ms)
		return error__new(EINVAL, "--clear needs --interval");
	if (!aggregate->kind && (printer->interval_ms || aggregate->top))
		return error__new(EINVAL, "%s needs --count, --sum, --hist, --stats or --by",
				  aggregate->top ? "--top" : "--interval");
	if (!aggregate->kind)
		return NULL;
	if (aggregate->by_stack) {
		run->call_graph = false;
		run->sampling.call_graph = CALL_GRAPH_NONE;
	}
	if (run->call_graph || run->sampling.call_graph)
		return error__hint(error__new(EINVAL, "a table has no samples to add stacks to"),
				   "--by stack counts each stack apart");
	array__for_each(spec, &run->specs) {
		if (spec->is_file)
			return NULL;
	}
	return error__hint(
		error__new(EINVAL, "a table needs a --probe or a BPF file, and there is none"),
		"--probe takes a tracepoint too, as in --probe sched:sched_switch");
}

static struct error *nothing_to_trace(char **command)
{
	struct error *err =
		error__hint(error__new(EINVAL, "there is nothing to trace"),
			    "name a probe with --probe, or a BPF file or an event with -e");

	for (char **word = command; *word; word++) {
		if (streq(*word, "--probe") || streq(*word, "--from") || streq(*word, "-e"))
			return error__hint(err, "options go before the command, '%s'", *command);
	}
	return err;
}

static struct error *parse_options(int argc, char **argv, struct run_opts *run,
				   struct printer_opts *printer)
{
	struct aggregate_opts *aggregate = &run->loader.aggregate;
	const struct option_spec specs[] = {
		RUN_OPTIONS(run),
		OPT_STRING('o', "output", &printer->path, "FILE", "write here, not to stdout"),
		OPT_FLAG(0, "json", &printer->json, "print one JSON object a line"),
		OPT_FLAG(0, "time", &printer->time_of_day, "print the time of day"),
		OPT_CALLBACK('c', NULL, run, "N", "sample one in N events", run_opts__parse_period),
		OPT_CALLBACK(0, "count", aggregate, NULL, "count the hits in the kernel",
			     parse_count),
		OPT_CALLBACK(0, "sum", aggregate, "EXPR", "add up this value instead", parse_sum),
		OPT_CALLBACK(0, "hist", aggregate, "EXPR", "make a histogram of it instead",
			     parse_hist),
		OPT_CALLBACK(0, "step", &aggregate->step, "N", "with bars this wide, such as 10ms",
			     parse_step),
		OPT_CALLBACK(0, "stats", aggregate, "EXPR",
			     "give its min, mean, p50, p90, p99 and max", parse_stats),
		OPT_CALLBACK(0, "by", aggregate, "EXPRS", "apart for each value of these",
			     parse_by),
		OPT_CALLBACK(0, "top", &aggregate->top, "N", "print only the N largest rows",
			     parse_top),
		OPT_CALLBACK(0, "interval", &printer->interval_ms, "SECONDS",
			     "print the totals this often", parse_interval),
		OPT_FLAG(0, "outstanding", &aggregate->is_outstanding,
			 "report the spans or calls that have not ended"),
		OPT_FLAG(0, "clear", &aggregate->clears, "start each interval from zero"),
	};
	const struct option_table table = {
		.command = "trace",
		.synopsis = "[OPTIONS] [[--] COMMAND [ARG...]]",
		.help = &trace_help,
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.released = released_options,
		.runs_command = true,
	};

	TRY(options__parse(&table, argc, argv, &run->target.command));
	if (!run->specs.nr)
		return nothing_to_trace(run->target.command);
	TRY(check_aggregate(run, printer));
	printer->aggregate = aggregate;
	printer->absolute_times = run->sampling.use_clock;
	if (!run->sampling.use_clock)
		TRY(sampling__parse_clock(&run->sampling, "monotonic"));
	if (printer->time_of_day && event_clock(run->sampling.clock) != CLOCK_MONOTONIC)
		return error__new(EINVAL,
				  "--time cannot tell the time of day from that clock of -k");
	run->sampling.with_cpu = true;
	run->loader.capture_printk = true;
	run->loader.adds_syscall_texts = true;
	return run_opts__complete(run);
}

/* Whether a profile can hold all that is asked for. It has one number for each stack. */
static bool suits_profile(const struct aggregate_opts *aggregate,
			  const struct printer_opts *printer)
{
	return aggregate->kind <= AGGREGATE_SUM && !aggregate->top && !printer->json &&
	       !printer->time_of_day;
}

/* Otherwise a count by stack is a table like any other. */
static bool makes_profile(const struct run_opts *run, const struct printer_opts *printer)
{
	const struct aggregate_opts *aggregate = &run->loader.aggregate;
	bool has_path = printer->path != standard_output;

	if (!aggregate->by_stack || aggregate->lists_spans)
		return false;
	if (has_path && export__knows_format(printer->path))
		return !streq(printer->path, "-") || suits_profile(aggregate, printer);
	array__for_each(spec, &run->specs) {
		if (!spec->is_one_liner)
			return false;
	}
	return suits_profile(aggregate, printer) && !aggregate->is_outstanding &&
	       aggregate->by.nr == strlist__has(&aggregate->by, "comm");
}

static int trace_to_profile(struct run_opts *run, const struct printer_opts *printer)
{
	const struct stack_profile_opts opts = {
		.path = printer->path == standard_output ? NULL : printer->path,
		.interval_ms = printer->interval_ms,
	};

	if (suits_profile(&run->loader.aggregate, printer))
		return stack_profile__run(&opts, run);
	return error__report(error__hint(
		error__new(EINVAL, "'%s' is a profile, which has a count or a sum for every stack",
			   opts.path),
		"--hist, --stats, --top, --json and --time make a table: give that another name"));
}

int cmd_trace(int argc, char **argv)
{
	__cleanup(run_opts__release) struct run_opts run = { 0 };
	struct printer_opts printer = { .path = standard_output };
	struct error *err = parse_options(argc, argv, &run, &printer);
	__cleanup(sink__deletep) struct sink *sink = NULL;
	struct recorder recorder;

	if (err)
		return error__report(err);
	if (makes_profile(&run, &printer))
		return trace_to_profile(&run, &printer);
	sink = printer__new(&printer);
	recorder__init(&recorder, &run, sink);
	return run_with_stacks(&recorder);
}
