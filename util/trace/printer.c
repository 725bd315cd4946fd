// SPDX-License-Identifier: GPL-2.0-only
#include "trace/printer.h"

#include "base/clock.h"
#include "data/output.h"
#include "loader/hook-tables.h"
#include "print/btf-value.h"
#include "print/text.h"
#include "profile/counter.h"
#include "run/order.h"
#include "trace/lines.h"
#include "trace/open-lines.h"
#include "trace/tables.h"

/* A sample is printed in the pass after the one that brought it. */
#define LATENCY_MS 20
#define WRITE_SIZE (128U << 10)
#define SWEEP_MS 10000

struct line_end {
	size_t offset, event;
};

struct printer {
	struct sink sink;
	struct printer_opts opts;
	struct output output;
	struct order order;
	struct lines lines;

	struct strbuf text;
	ARRAY(struct line_end) ends; /* of the samples in `text` */
	u64 *nr_printed;             /* for each event */
	struct evsel_list shown;
	u64 start_ms, swept_ms, tables_due_ms;
	bool keys_have_symbols;
	u64 cleared_ns; /* no row of a table is older */
	bool failed;
	struct error *failure; /* until it is reported */
};

static struct error *check_event(const struct evsel *evsel)
{
	if (evsel->attr.write_backward)
		return error__new(EINVAL, "event '%s': trace cannot overwrite", evsel->name);
	if (evsel->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK))
		return error__hint(
			error__new(EINVAL,
				   "event '%s': trace prints no stack copies or branch records",
				   evsel->name),
			"--call-graph bpf gives whole stacks without frame pointers");
	return NULL;
}

static struct error *sink_open(struct sink *sink, const struct evsel_list *evsels)
{
	struct printer *printer = (struct printer *)sink;

	evsel_list__shown(evsels, &printer->shown);
	printer->nr_printed = xcalloc(printer->shown.nr, sizeof(*printer->nr_printed));
	printer->lines.json = printer->opts.json;
	printer->lines.symbolizer = sink->symbolizer;
	array__for_each(evsel, &printer->shown) {
		TRY(check_event(*evsel));
		TRY(lines__add_event(&printer->lines, *evsel, sink->loader));
	}
	printer->keys_have_symbols = bpf_loader__tables_have_symbols(sink->loader);
	sink->needs_mappings |= lines__need_mappings(&printer->lines) || printer->keys_have_symbols;
	TRY(output__open(&printer->output, printer->opts.path));
	printer->lines.times = (struct times){
		.json = printer->opts.json,
		.of_day = printer->opts.time_of_day,
		.start_ns = printer->opts.absolute_times ? 0 : clock__now_ns(CLOCK_MONOTONIC),
	};
	times__init(&printer->lines.times, printer->shown.v[0]->attr.clockid);
	printer->start_ms = printer->swept_ms = clock__now_ms();
	printer->tables_due_ms = printer->start_ms + printer->opts.interval_ms;
	return NULL;
}

static struct error *sink_commit(struct sink *sink)
{
	return output__commit(&((struct printer *)sink)->output);
}

/* Only samples whose text has gone out whole count as printed. */
static void write_text(struct printer *printer)
{
	u64 start = printer->output.size, whole = 0;

	if (!printer->failed)
		printer->failure =
			output__append(&printer->output, printer->text.data, printer->text.len);
	array__for_each(end, &printer->ends) {
		if (end->offset > printer->output.size - start)
			break;
		printer->nr_printed[end->event]++;
		whole = end->offset;
	}
	if (printer->failure && !printer->failed) {
		printer->failed = true;
		output__truncate(&printer->output, start + whole);
	}
	strbuf__truncate(&printer->text, 0);
	printer->ends.nr = 0;
}

static void take_record(const struct perf_event_header *record, const struct evsel *evsel,
			void *arg)
{
	struct printer *printer = arg;
	struct sample sample;

	if (record->type != PERF_RECORD_SAMPLE) {
		tasks__note(&printer->lines.tasks, record);
	} else if (!printer->failed && sample__parse(&sample, record, &evsel->attr)) {
		lines__print(&printer->lines, &sample, evsel, &printer->text);
		array__add(&printer->ends, (struct line_end){ printer->text.len, evsel->index });
		if (printer->text.len >= WRITE_SIZE)
			write_text(printer);
	}
}

static void sink_add(struct sink *sink, const struct perf_event_header *record,
		     const struct evsel *evsel)
{
	struct printer *printer = (struct printer *)sink;

	if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_COMM ||
	    record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		order__add(&printer->order, record, evsel, record__time_ns(record, &evsel->attr));
}

static void tell_when(struct printer *printer, u64 now_ns, struct strbuf *when)
{
	const struct printer_opts *opts = &printer->opts;

	if (opts->aggregate->is_outstanding && !opts->json)
		strbuf__addstr(when, " outstanding");
	if (opts->json || opts->time_of_day) {
		strbuf__addstr(when, opts->json ? "" : " at ");
		times__print(&printer->lines.times, now_ns, when);
	} else if (opts->interval_ms) {
		strbuf__addf(when, " after %.1f s",
			     (double)(clock__now_ms() - printer->start_ms) / 1000);
	}
	if (opts->aggregate->is_outstanding && opts->json)
		strbuf__addstr(when, ",\"outstanding\":true");
}

static void print_tables(struct printer *printer, const struct tables_opts *opts, bool clears)
{
	__cleanup(aggregates__release) struct aggregates aggregates = { 0 };

	if (opts->aggregate->lists_spans) {
		error__defer(open_lines__print(printer->sink.loader, &printer->lines, opts,
					       &printer->text));
		return;
	}
	error__defer(bpf_loader__read_tables(printer->sink.loader, clears, &aggregates));
	if (opts->symbolizer->stacks)
		stack_counter__receive(opts->symbolizer->stacks);
	if (printer->keys_have_symbols)
		machine__feed(opts->symbolizer->machine);
	tables__print(&aggregates, opts, &printer->text);
}

static void add_tables(struct printer *printer)
{
	const struct printer_opts *opts = &printer->opts;
	bool is_final = printer->sink.is_ending, clears = opts->aggregate->clears && !is_final;
	u64 now_ms = clock__now_ms(), now_ns;
	STRBUF(when);

	if (!is_final && (!opts->interval_ms || now_ms < printer->tables_due_ms))
		return;
	if (opts->interval_ms)
		printer->tables_due_ms = now_ms + opts->interval_ms -
					 (now_ms - printer->start_ms) % opts->interval_ms;
	now_ns = clock__now_ns(event_clock(printer->shown.v[0]->attr.clockid));
	tell_when(printer, now_ns, &when);
	print_tables(printer,
		     &(struct tables_opts){
			     .aggregate = opts->aggregate,
			     .symbolizer = printer->sink.symbolizer,
			     .json = opts->json,
			     .is_final = is_final,
			     .follows_text = printer->output.size || printer->text.len,
			     .when = strbuf__str(&when),
		     },
		     clears);
	if (clears)
		printer->cleared_ns = now_ns;
}

static struct error *sink_flush(struct sink *sink)
{
	struct printer *printer = (struct printer *)sink;
	u64 printed_ns = printer->order.safe_ns;

	order__flush(&printer->order, sink->is_ending, take_record, printer);
	add_tables(printer);
	write_text(printer);
	if (clock__now_ms() >= printer->swept_ms + SWEEP_MS) {
		printer->swept_ms = clock__now_ms();
		tasks__sweep(&printer->lines.tasks);
		/* A key, or a stack in a map, may be printed long after its process has gone. */
		if (printer->keys_have_symbols)
			printed_ns = min(printed_ns, printer->cleared_ns);
		if (sink->needs_mappings && printed_ns &&
		    !bpf_loader__has_struct(sink->loader, BTF_VALUE_STACK)) {
			machine__forget(sink->symbolizer->machine, printed_ns);
			machine__expire_names(sink->symbolizer->machine);
		}
	}
	return take_ptr(printer->failure);
}

static struct error *sink_put_text(struct sink *sink, const struct strbuf *text)
{
	struct printer *printer = (struct printer *)sink;

	strbuf__add(&printer->text, text->data, text->len);
	write_text(printer);
	return take_ptr(printer->failure);
}

static struct error *sink_finish(struct sink *sink)
{
	return output__close(&((struct printer *)sink)->output);
}

static u64 sink_nr_samples(const struct sink *sink, const struct evsel *evsel)
{
	return ((const struct printer *)sink)->nr_printed[evsel->index];
}

static void sink_destroy(struct sink *sink)
{
	struct printer *printer = (struct printer *)sink;

	output__release(&printer->output);
	array__release(&printer->shown);
	order__release(&printer->order);
	lines__release(&printer->lines);
	strbuf__release(&printer->text);
	array__release(&printer->ends);
	error__delete(printer->failure);
	free(printer->nr_printed);
	free(printer);
}

struct sink *printer__new(const struct printer_opts *opts)
{
	struct printer *printer = xzalloc(sizeof(*printer));

	printer->opts = *opts;
	printer->output.fd = -1;
	printer->sink = (struct sink){
		.path = opts->path,
		.latency_ms = LATENCY_MS,
		.uses_stdout = output__is_stdout(opts->path),
		.wants_json = opts->json,
		.open = sink_open,
		.commit = sink_commit,
		.add = sink_add,
		.flush = sink_flush,
		.put_text = sink_put_text,
		.finish = sink_finish,
		.nr_samples = sink_nr_samples,
		.destroy = sink_destroy,
	};
	return &printer->sink;
}
