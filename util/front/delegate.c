// SPDX-License-Identifier: GPL-2.0-only
/*
 * A BPF program is attached to a trace event, not to one descriptor of it, so it filters for
 * whoever opens that event. Stock perf is therefore given our events' tracefs names in place of
 * each file. BPF output is different: it goes to the descriptors that we put in the map, so we
 * print it.
 */
#include "front/delegate.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>

#include "base/clock.h"
#include "base/log.h"
#include "front/stock-perf.h"
#include "front/tracefs-view.h"
#include "kernel/privilege.h"
#include "kernel/tracefs.h"
#include "loader/balance.h"
#include "loader/bpf-loader.h"
#include "run/coverage/text-copies.h"
#include "run/leases.h"

#define DRAIN_MS 100
#define STOP_MS 1000

/* An -e option with an event that is ours to open. */
struct event_option {
	const struct perf_option *option;
	struct event_specs specs;
};

struct delegation {
	const struct perf_command_line *line;
	ARRAY(struct event_option) event_options;
	struct strlist argv; /* for stock perf; a word that is to be left out is NULL */
	struct target *target;
	struct sampling sampling;
	struct bpf_loader *loader;
	struct probed_files files;
	struct leases leases;
	struct evlist evlist;
	struct tracefs_view view;
	struct stock_perf perf;
	u64 first_output_ns;
};

static void delegation__release(struct delegation *run)
{
	stock_perf__release(&run->perf);
	tracefs_view__release(&run->view);
	leases__release(&run->leases);
	probed_files__release(&run->files);
	evlist__close(&run->evlist);
	if (run->loader)
		bpf_loader__delete(run->loader, false);
	evlist__release(&run->evlist);
	if (run->target) {
		run->target->workload.pid = 0;
		target__delete(run->target);
	}
	array__for_each(events, &run->event_options)
		event_specs__release(&events->specs);
	array__release(&run->event_options);
	strlist__release(&run->argv);
}

static bool is_ours(const struct event_spec *spec)
{
	return spec->is_file || streq(spec->name, "bpf-output");
}

/*
 * Stock perf knows syntax that we do not, so text that does not parse is an error only beside a
 * file.
 */
static struct error *parse_events(const struct perf_option *option, struct event_specs *specs,
				  bool *has_file)
{
	struct error *err = event_specs__parse(specs, option->value);

	*has_file = false;
	array__for_each(spec, specs)
		*has_file |= spec->is_file;
	if (!err || *has_file)
		return err;
	error__delete(err);
	event_specs__release(specs);
	return NULL;
}

static bool is_event_option(const struct perf_option *option)
{
	return streq(option->name, "event") && option->value;
}

bool delegate__has_bpf_event(const struct perf_command_line *line)
{
	bool has_file = false;

	array__for_each(option, &line->options) {
		__cleanup(event_specs__release) struct event_specs specs = { 0 };

		if (!has_file && is_event_option(option))
			error__delete(parse_events(option, &specs, &has_file));
	}
	return has_file;
}

static const char *value_of(const struct perf_command_line *line, const char *name)
{
	const struct perf_option *option = perf_command_line__find(line, name);

	return option ? option->value : NULL;
}

static struct error *choose_target(struct delegation *run)
{
	const struct perf_command_line *line = run->line;
	const char *cgroups = value_of(line, "cgroup");
	struct target_opts opts = {
		.pids = value_of(line, "pid"),
		.tids = value_of(line, "tid"),
		.user = value_of(line, "uid"),
		.cpus = value_of(line, "cpu"),
		/* With a cgroup for each event, the programs must run for all of them. */
		.cgroup = cgroups && !strchr(cgroups, ',') ? cgroups : NULL,
		.all_cpus = cgroups || perf_command_line__find(line, "all-cpus") ||
			    perf_command_line__find(line, "for-each-cgroup"),
		.command = line->has_workload ? line->argv : NULL,
	};

	/* A command is perf's child, so it is in the target only by inheritance. */
	if (opts.pids || opts.tids || opts.user)
		opts.no_inherit = perf_command_line__find(line, "no-inherit");
	run->sampling.no_inherit = opts.no_inherit;
	return target__new(&opts, &run->target);
}

static struct error *open_files(struct delegation *run)
{
	run->loader = bpf_loader__new(&(struct bpf_loader_opts){
		.vmlinux = value_of(run->line, "vmlinux"),
		.pid = run->target->pids.nr ? run->target->pids.v[0] : 0,
		.kernel_samples_only = true,
	});
	bpf_loader__set_target(run->loader, run->target);
	array__for_each(option, &run->line->options) {
		struct event_option *events;
		bool has_file;

		if (!is_event_option(option))
			continue;
		events = array__push(&run->event_options);
		events->option = option;
		TRY(parse_events(option, &events->specs, &has_file));
		array__for_each(spec, &events->specs) {
			if (spec->is_file)
				TRY(bpf_loader__open(run->loader, spec));
		}
	}
	return bpf_loader__resolve(run->loader, &run->sampling);
}

static bool is_for_stock_perf(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT && evsel->reach == EVSEL_TARGET;
}

/* Appends "GROUP:EVENT/TERMS/MODIFIERS", with the terms that are not the loader's. */
static struct error *spell_event(struct delegation *run, const struct evsel *evsel,
				 const struct event_spec *spec, struct strbuf *text)
{
	const char *wanted = (evsel->part_of ?: evsel)->name;
	const char *modifiers = spec->group ? "" : spec->modifiers;
	__autofree char *shown = NULL;
	STRBUF(terms);

	/* Perf would not follow the view's links to copy formats into a file. */
	if (!streq(wanted, evsel->tracefs_event) && !run->line->traces_to_file)
		TRY(tracefs_view__add(&run->view, evsel->tracefs_event, wanted, &shown));
	strbuf__add_item(text, ",", shown ?: evsel->tracefs_event);
	array__for_each(term, &spec->terms) {
		if (strchr(term->key, ':') || streq(term->key, "scope"))
			continue;
		strbuf__add_item(&terms, ",", term->key);
		if (term->value)
			strbuf__addf(&terms, "=%s", term->value);
	}
	if (terms.len)
		strbuf__addf(text, "/%s/%s", terms.data, modifiers);
	else if (modifiers[0])
		strbuf__addf(text, ":%s", modifiers);
	return NULL;
}

/* Adds SPEC's events to our list, and gives the text that stands for it on perf's command line. */
static struct error *take_spec(struct delegation *run, const struct event_spec *spec,
			       struct strbuf *text)
{
	struct evsel_list *evsels = &run->evlist.evsels;
	size_t first = evsels->nr;

	if (!spec->is_file)
		return event_spec__resolve(spec, &run->sampling, evsels);
	TRY(bpf_loader__add_events(run->loader, spec, evsels));
	for (size_t i = first; i < evsels->nr; i++) {
		if (is_for_stock_perf(evsels->v[i]))
			TRY(spell_event(run, evsels->v[i], spec, text));
	}
	return NULL;
}

/* Takes the comma of an event that is left out: the one before it, or else the one after. */
static void drop_comma(struct strbuf *before, const char **after)
{
	size_t len = before->len;

	while (len && isspace((unsigned char)before->data[len - 1]))
		len--;
	*after += strspn(*after, TEXT_BLANKS);
	if (len && before->data[len - 1] == ',')
		strbuf__truncate(before, len - 1);
	else if (**after == ',')
		++*after;
}

static void set_word(struct delegation *run, int index, char *word)
{
	free(run->argv.v[index]);
	run->argv.v[index] = word;
}

static void set_option_value(struct delegation *run, const struct perf_option *option,
			     const char *value)
{
	const char *first = run->line->argv[option->first_word];
	const char *holder = run->line->argv[option->value_word];
	size_t nr_flags = first[1] == '-' ? 0 : strcspn(first + 1, "e");

	if (value[0]) {
		set_word(run, option->value_word,
			 xasprintf("%.*s%s", (int)(option->value - holder), holder, value));
		return;
	}
	/* The option goes, but not the flags in front of it, as in "-ae". */
	set_word(run, option->value_word, NULL);
	set_word(run, option->first_word, nr_flags ? xstrndup(first, 1 + nr_flags) : NULL);
}

static struct error *rewrite_option(struct delegation *run, const struct event_option *events)
{
	const char *rest = events->option->value;
	STRBUF(value);

	array__for_each(spec, &events->specs) {
		const char *start = strstr(rest, spec->text);
		STRBUF(text);

		strbuf__add(&value, rest, start - rest);
		rest = start + strlen(spec->text);
		if (is_ours(spec))
			TRY(take_spec(run, spec, &text));
		else
			strbuf__addstr(&text, spec->text);
		if (text.len)
			strbuf__addstr(&value, text.data);
		else
			drop_comma(&value, &rest);
	}
	strbuf__addstr(&value, rest);
	set_option_value(run, events->option, strbuf__str(&value));
	return NULL;
}

static struct error *attach(struct delegation *run)
{
	for (int i = 0; i < run->line->argc; i++)
		strlist__add(&run->argv, run->line->argv[i]);
	bpf_loader__list_files(run->loader, &run->files);
	TRY(text_copies__check_command(run->target, &run->files));
	TRY(bpf_loader__load(run->loader, run->target));
	TRY(leases__take(&run->leases, &run->files, run->loader));
	array__for_each(events, &run->event_options)
		TRY(rewrite_option(run, events));
	if (bpf_loader__needs_default_event(run->loader, &run->evlist.evsels))
		return error__new(ENOTSUP,
				  "a perf_event program works with 'perf record', not 'perf %s'",
				  run->line->command);
	TRY(bpf_loader__bind(run->loader, &run->evlist));
	array__for_each(evsel, &run->evlist.evsels) {
		if (is_for_stock_perf(*evsel))
			(*evsel)->reach = EVSEL_UNOPENED;
	}
	TRY(evlist__open(&run->evlist, run->target));
	return bpf_loader__attach(run->loader);
}

/* As perf trace shows it: the time in milliseconds, and a dot for each byte that is not text. */
static void print_output(struct sample *sample, struct evsel *evsel, void *arg)
{
	struct delegation *run = arg;
	const unsigned char *bytes = sample->raw;
	size_t size = sample->raw_size;
	STRBUF(text);

	run->first_output_ns = run->first_output_ns ?: sample->time_ns;
	while (size && !bytes[size - 1])
		size--;
	for (size_t i = 0; i < size; i++)
		strbuf__addch(&text, isprint(bytes[i]) ? (char)bytes[i] : '.');
	log__print(LOG_WARNING, "", "%10.3f %s(%s)",
		   (double)(s64)(sample->time_ns - run->first_output_ns) / NSEC_PER_MSEC,
		   evsel->name, strbuf__str(&text));
}

static void print_record(const struct perf_event_header *record, struct evsel *evsel,
			 const struct ring *ring __maybe_unused, void *arg)
{
	struct sample sample;

	if (record->type == PERF_RECORD_LOST)
		pr_warning("%" PRIu64 " records of BPF output were lost",
			   ((const struct lost_record *)record)->lost);
	else if (record->type == PERF_RECORD_SAMPLE && evsel__is_bpf_output(evsel) &&
		 sample__parse(&sample, record, &evsel->attr))
		print_output(&sample, evsel, arg);
}

static void drain(struct delegation *run)
{
	evlist__drain(&run->evlist, RING_SAMPLES, print_record, run);
	bpf_loader__drain(run->loader, print_output, run);
}

/*
 * Perf's own descriptors keep the probes attached, so perf must end before a probed file is
 * overwritten. It is killed if it does not, since its command may be the writer that waits.
 */
static struct error *stop_for_writer(struct delegation *run, const char *path)
{
	u64 end_ms = clock__now_ms() + STOP_MS;

	kill(run->perf.pid, SIGINT);
	while (stock_perf__attend(&run->perf) && clock__now_ms() < end_ms)
		poll(&(struct pollfd){ run->perf.signal_fd, POLLIN, 0 }, 1, DRAIN_MS);
	return error__new(
		ETXTBSY,
		"'%s' was opened for writing, so perf was stopped first, as its probes would break the new code",
		path);
}

static struct error *run_perf(struct delegation *run)
{
	__autoarray struct pollfd_list wakers = { 0 };
	STRLIST(argv);

	array__for_each(word, &run->argv) {
		if (*word) {
			strlist__add(&argv, *word);
			pr_debug("perf's argument: %s", *word);
		}
	}
	tracefs__end_setup();
	evlist__set_enabled(&run->evlist, true, false);
	bpf_loader__set_gate(run->loader,
			     run->target->kind == TARGET_COMMAND ? GATE_ON_AT_EXEC : GATE_ON);
	TRY(stock_perf__start(&run->perf, run->view.setting, &argv));
	do {
		const char *overwritten;

		wakers.nr = 0;
		array__add(&wakers, (struct pollfd){ run->perf.signal_fd, POLLIN, 0 });
		array__add(&wakers, (struct pollfd){ bpf_loader__poll_fd(run->loader), POLLIN, 0 });
		evlist__watch(&run->evlist, &wakers);
		poll(wakers.v, wakers.nr, DRAIN_MS);
		drain(run);
		overwritten = leases__find_broken(&run->leases);
		if (overwritten)
			return stop_for_writer(run, overwritten);
	} while (stock_perf__attend(&run->perf));
	bpf_loader__set_gate(run->loader, GATE_OFF);
	drain(run);
	/* Only perf knows how many hits were kept, but the warnings do not depend on that. */
	array__for_each(evsel, &run->evlist.evsels)
		bpf_loader__balance(run->loader, *evsel, 0, &(struct hit_totals){ 0 });
	return NULL;
}

struct error *delegate__run(const struct perf_command_line *line, const char *perf_path,
			    int *wait_status)
{
	ERROR_SLOT(deferred);
	__cleanup(delegation__release) struct delegation run = { .line = line,
								 .view.fd = -1,
								 .perf = STOCK_PERF_INIT };

	log__configure(false, perf_command_line__find(line, "verbose") != NULL);
	privilege__raise_fd_limit();
	TRY(choose_target(&run));
	TRY(open_files(&run));
	TRY(stock_perf__fork(&run.perf, perf_path));
	run.target->workload.pid = run.perf.pid;
	TRY(attach(&run));
	TRY(run_perf(&run));
	*wait_status = run.perf.wait_status;
	return NULL;
}
