// SPDX-License-Identifier: GPL-2.0-only
#include "trace/stack-profile.h"

#include "base/clock.h"
#include "loader/hook-tables.h"
#include "profile/export.h"
#include "run/stack-counts.h"
#include "trace/table-keys.h"

_Static_assert(AGGREGATE_MAX_KEYS <= REPORT_MAX_FIELDS, "each key of a table becomes a label");

struct stack_profile {
	struct sink sink; /* the hits never leave the kernel, so it puts out nothing */
	const struct aggregate_opts *aggregate;
	struct stack_counts counts;
	struct periods periods;
	struct strbuf events;
};

/* Every stack starts with the task's name already. */
static bool is_task_name(const struct aggregate *aggregate, const struct strlist *names, size_t i)
{
	const struct probe_arg *arg = aggregate->columns[i];

	return streq(names->v[i], "comm") && arg && arg->style.is_of_task;
}

static void add_row(struct stack_profile *profile, const struct worded_row *worded)
{
	const struct strlist *names = &profile->aggregate->by;
	struct stack_counter *counter = profile->counts.counter;
	const struct aggregate_row *row = worded->row;
	const char *values[AGGREGATE_MAX_KEYS];

	for (size_t i = 0; i < names->nr; i++)
		values[i] = is_task_name(worded->aggregate, names, i) ? NULL : worded->keys.v[i];
	if (row->no_value || row->bucket)
		counter->summary.nr_weightless += row->count;
	else
		stack_counter__weigh(counter, row->stack_id, values, names->nr,
				     counter->summary.is_sum ? (u64)row->sum : row->count);
}

static struct error *weigh_rows(void *arg)
{
	__cleanup(aggregates__release) struct aggregates aggregates = { 0 };
	struct stack_profile *profile = arg;
	struct stack_counter *counter = profile->counts.counter;

	TRY(bpf_loader__read_tables(profile->sink.loader, !counter->stopped_ns, &aggregates));
	stack_counter__receive(counter);
	array__for_each(aggregate, &aggregates) {
		__cleanup(worded_rows__release) struct worded_rows rows = { 0 };

		table_keys__word(aggregate, profile->aggregate->by.nr, profile->sink.symbolizer,
				 false, &rows);
		array__for_each(row, &rows)
			add_row(profile, row);
	}
	return NULL;
}

static struct error *sink_open(struct sink *sink, const struct evsel_list *evsels)
{
	struct stack_profile *profile = (struct stack_profile *)sink;
	__autoarray struct evsel_list shown = { 0 };

	evsel_list__shown(evsels, &shown);
	array__for_each(evsel, &shown) {
		if (!(*evsel)->has_hook)
			return error__hint(
				error__new(EINVAL, "a profile has no place for the samples of '%s'",
					   (*evsel)->name),
				"--by stack counts the hits of probes and BPF programs");
		strbuf__add_item(&profile->events, ", ", (*evsel)->name);
	}
	profile->periods.event = strbuf__str(&profile->events);
	sink->needs_mappings |= bpf_loader__tables_have_symbols(sink->loader);
	return NULL;
}

static struct error *check_options(const struct stack_profile_opts *opts,
				   const struct aggregate_opts *aggregate,
				   const struct strlist *paths)
{
	/* Files are named by the second. */
	if (opts->interval_ms && opts->interval_ms < 1000)
		return error__new(EINVAL, "with --by stack, the interval is at least a second");
	if (export__needs_addresses(paths) &&
	    aggregate->by.nr > strlist__has(&aggregate->by, "comm"))
		return error__hint(
			error__new(EINVAL, "'%s' has no place for the fields of --by", opts->path),
			"a .folded, .svg, .html or .pb.gz file has");
	return export__check(paths, false);
}

int stack_profile__run(const struct stack_profile_opts *opts, struct run_opts *run_opts)
{
	struct aggregate_opts *aggregate = &run_opts->loader.aggregate;
	struct recorder recorder;
	STRLIST(paths);
	struct stack_profile profile = {
		.sink = { .latency_ms = STACK_COUNTER_POLL_MS,
			  .uses_stdout = !opts->path || streq(opts->path, "-"),
			  .open = sink_open },
		.aggregate = aggregate,
		.periods = { .paths = &paths,
			     .fields = &aggregate->by,
			     .length_ns = opts->interval_ms * NSEC_PER_MSEC },
	};
	struct error *err;
	int status;

	if (opts->path)
		strlist__add(&paths, opts->path);
	err = check_options(opts, aggregate, &paths);
	if (err)
		return error__report(err);
	aggregate->is_profile = true;
	aggregate->clears = !aggregate->is_outstanding;
	/* A profile has no times, so -k has nothing to change. */
	run_opts->sampling.clock = CLOCK_MONOTONIC;
	recorder__init(&recorder, run_opts, &profile.sink);
	stack_counts__init(&profile.counts, &recorder);
	profile.counts.periods = &profile.periods;
	profile.counts.ids = (struct stack_id_opts){ .with_labels = true,
						     .is_sum = aggregate->kind == AGGREGATE_SUM,
						     .weigh = weigh_rows,
						     .weigh_drains = aggregate->clears,
						     .arg = &profile };
	status = recorder__run(&recorder, &profile.counts.source);
	strbuf__release(&profile.events);
	return status;
}
