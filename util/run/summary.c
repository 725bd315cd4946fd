// SPDX-License-Identifier: GPL-2.0-only
#include "run/summary.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "loader/balance.h"
#include "loader/hook-tables.h"
#include "loader/inspect.h"

/* In a longer list, events that never fired get no line. */
#define SHORT_LIST 16
/* A cost is worth a line if it reaches both of these. */
#define NOTABLE_COST_NS (50 * NSEC_PER_MSEC)
#define NOTABLE_COST_PERCENT 1

static void balance_line(struct summary_line *line, const struct collector *collector,
			 struct trap_times *times)
{
	const struct tally *tally = &collector->tallies[line->evsel->index];
	const struct sink *sink = collector->sink;
	/* To the loader and for the cost, a sample past the limit is one that was kept. */
	u64 kept = (sink->nr_samples ? sink->nr_samples(sink, line->evsel) : 0) + tally->past_limit;
	struct hit_totals totals = { 0 };
	const struct probe_event *probe;
	bool has_mask;

	probe = bpf_loader__probe_of(collector->loader, line->evsel, &has_mask);
	if (probe)
		probe_event__list_doubtful(probe, &line->doubtful);
	line->list = bpf_loader__table_list(collector->loader, line->evsel);
	line->unwritten = tally->samples - kept;
	line->lost_in_rings = line->totals.lost;
	line->too_big = tally->too_big;
	line->throttles = tally->throttles;
	totals.unwritten = line->unwritten;
	line->has_program = bpf_loader__balance(collector->loader, line->evsel, kept, &totals);
	if (!line->has_program) {
		totals = (struct hit_totals){ .sites = 1,
					      .kept = kept,
					      .lost = line->totals.lost + line->unwritten };
		totals.hits = totals.kept + totals.lost;
	}
	line->has_cost =
		line->has_program && cost__estimate(&line->cost, &totals, line->evsel, times);
	line->past_limit = tally->past_limit;
	totals.kept -= line->past_limit;
	line->totals = totals;
}

void summary__balance(struct summary *summary, struct collector *collector)
{
	struct synthesizer synth = collector__synthesizer(collector, collector->shown.v[0]);
	struct trap_times times = { 0 };
	u64 lost_in_rings = 0;

	summary->has_cpu_gap = collector->evlist->hotplug.has_warned;
	summary->has_max_events = collector->max_samples;
	array__for_each(evsel, &collector->shown)
		array__add(&summary->lines, (struct summary_line){ .evsel = *evsel });
	array__for_each(evsel, &collector->evlist->evsels) {
		u64 lost = (*evsel)->reach == EVSEL_INSTALLER ? 0 : evsel__read_lost(*evsel);

		lost_in_rings += lost;
		if (*evsel == collector->tracking)
			summary->lost_tracking = lost;
		else
			summary->lines.v[(*evsel)->index].totals.lost += lost;
	}
	/* The kernel reports a loss only along with the next record that fits. */
	if (lost_in_rings > collector->lost_reported)
		synthesize__lost(&synth, lost_in_rings - collector->lost_reported);
	array__for_each(line, &summary->lines) {
		balance_line(line, collector, &times);
		line->detached = rate_guard__find_detached(summary->guard, line->evsel);
		synth.evsel = line->evsel;
		if (line->totals.lost && !line->evsel->attr.write_backward)
			synthesize__lost_samples(&synth, line->totals.lost);
	}
}

static void add_count(struct strbuf *text, u64 count, const char *word, const char *plural)
{
	strbuf__addf(text, "%s%" PRIu64 " %s%s", text->len ? ", " : "", count, word,
		     count == 1 ? "" : plural);
}

static void add_unmatched(struct strbuf *text, const struct span_totals *spans)
{
	if (spans->unended)
		add_count(text, spans->unended,
			  spans->unended == 1 ? "start without an end" : "starts without an end",
			  "");
	if (spans->startless)
		add_count(text, spans->startless,
			  spans->startless == 1 ? "end without a start" : "ends without a start",
			  "");
	/* This is of interest only as the reason why nothing has started. */
	if (spans->filtered_starts && !spans->starts)
		add_count(text, spans->filtered_starts, "filtered start", "s");
}

static void print_line(const char *name, const struct summary_line *line)
{
	const struct hit_totals *totals = &line->totals;
	bool overwrite = line->evsel->attr.write_backward;
	STRBUF(text);

	if (line->has_program) {
		add_count(&text, totals->sites, "site", "s");
		add_count(&text, totals->hits, "hit", "s");
	}
	add_count(&text, totals->kept, "kept", "");
	if (line->past_limit)
		add_count(&text, line->past_limit, "past --max-events", "");
	if (line->has_program)
		add_count(&text, totals->filtered, "filtered", "");
	if (line->evsel->program_period)
		add_count(&text, totals->skipped, "skipped by the period", "");
	add_count(&text, totals->lost,
		  overwrite && line->has_program ? "overwritten or lost" : "lost", "");
	if (line->has_program)
		add_count(&text, totals->failed_reads, "failed read", "s");
	add_unmatched(&text, &totals->spans);
	if (totals->missed)
		add_count(&text, totals->missed, "more missed by the kernel", "");
	if (line->doubtful.nr)
		add_count(&text, line->doubtful.nr, "doubtful function", "s");
	if (line->detached)
		strbuf__addf(&text, ", until it was detached after %.2f s",
			     (double)line->detached->detached_ns / NSEC_PER_SEC);
	pr_info("%s: %s%s", name, text.data,
		overwrite && !line->has_program ? " (overwritten samples are not counted)" : "");
}

static void warn_of_line(const struct summary *summary, const struct summary_line *line)
{
	const char *name = line->evsel->name;
	bool expected = line->totals.in_table || line->evsel->attr.write_backward;
	u64 lost = expected ? 0 : line->totals.lost - min(line->totals.lost, line->unwritten);
	u64 in_rings = min(lost, line->lost_in_rings);

	if (line->too_big)
		pr_warning("%s: %" PRIu64 " of its samples were dropped for being over %u bytes",
			   name, line->too_big, RECORD_MAX_SIZE);
	if (line->unwritten > line->too_big && !summary->reader_has_left)
		pr_warning("%s: %" PRIu64 " samples could not be written", name,
			   line->unwritten - line->too_big);
	if (in_rings)
		pr_warning("%s: %" PRIu64 " samples were lost; a larger buffer (-m) may help", name,
			   in_rings);
	if (lost > in_rings)
		pr_warning(
			"%s: the kernel made no sample of %" PRIu64
			" hits; %sthis happens when another tool's BPF program drops the hit and, without -a, late in a task's exit or after a set-ID exec",
			name, lost - in_rings,
			summary->has_cpu_gap ? "a CPU was without events for a time; " : "");
	if (line->throttles)
		pr_warning("%s: the kernel paused sampling %" PRIu64
			   " times, to stay below kernel.perf_event_max_sample_rate",
			   name, line->throttles);
}

/* Returns the number of events that had a cost; or -1 if one is not known. */
static int total_cost(const struct summary *summary, struct cost *total)
{
	int nr = 0;

	array__for_each(line, &summary->lines) {
		if (line->has_program && !line->has_cost &&
		    line->evsel->attr.type == PERF_TYPE_TRACEPOINT)
			return -1;
		total->least_ns += line->cost.least_ns;
		total->most_ns += line->cost.most_ns;
		nr += line->cost.most_ns > 0;
	}
	return nr;
}

static void print_cost_of_line(const struct summary *summary, const struct summary_line *line)
{
	u64 elapsed_ns = summary->enabled_ns;
	STRBUF(text);

	if (line->detached)
		elapsed_ns = min(elapsed_ns, line->detached->detached_ns);
	cost__describe(line->cost, line->totals.hits, elapsed_ns, &text);
	pr_info("cost of %s: %s", line->evsel->name, text.data);
}

static void print_total_cost(const struct summary *summary, struct cost total,
			     const struct summary_line *largest)
{
	STRBUF(text);

	cost__describe(total, 0, summary->enabled_ns, &text);
	pr_info("cost of all probes: %s; %.0f%% of that is %s", text.data,
		100.0 * (double)largest->cost.most_ns / (double)total.most_ns,
		largest->evsel->name);
}

static bool is_notable(const struct summary *summary, struct cost cost)
{
	return cost.most_ns >= NOTABLE_COST_NS &&
	       cost.most_ns >= summary->enabled_ns / 100 * NOTABLE_COST_PERCENT;
}

/* One line if the cost is notable; with -v, a line for each event and one for the total. */
static void print_costs(const struct summary *summary)
{
	const struct summary_line *largest = summary->lines.v;
	bool is_verbose = log__enabled(LOG_DEBUG);
	struct cost total = { 0 };
	int nr = total_cost(summary, &total);

	array__for_each(line, &summary->lines) {
		if (line->cost.most_ns > largest->cost.most_ns)
			largest = line;
		if (is_verbose ? line->cost.most_ns > 0 :
				 nr <= 1 && is_notable(summary, line->cost))
			print_cost_of_line(summary, line);
	}
	if (nr > 1 && (is_verbose || is_notable(summary, total)))
		print_total_cost(summary, total, largest);
}

/* The table has the count of each tracepoint, so one gets a line only if that count is short. */
static void print_list(const struct summary *summary, const struct summary_line *first)
{
	struct summary_line sum = { .evsel = first->evsel, .has_program = true };
	__autofree char *name = text__escape(first->list);

	array__for_each(line, &summary->lines) {
		if (line->list != first->list)
			continue;
		if (line->totals.lost || line->totals.missed || line->detached)
			print_line(line->evsel->name, line);
		sum.totals.sites += line->totals.sites;
		sum.totals.hits += line->totals.hits;
		sum.totals.kept += line->totals.kept;
		sum.totals.filtered += line->totals.filtered;
		sum.totals.skipped += line->totals.skipped;
		sum.totals.lost += line->totals.lost;
		sum.totals.failed_reads += line->totals.failed_reads;
		sum.totals.missed += line->totals.missed;
	}
	print_line(name, &sum);
}

static void print_lines(const struct summary *summary)
{
	bool is_verbose = log__enabled(LOG_DEBUG);
	size_t nr_single = 0, nr_idle = 0;

	array__for_each(line, &summary->lines)
		nr_single += !line->list;
	array__for_each(line, &summary->lines) {
		if (line->list && !is_verbose) {
			if (line == summary->lines.v || line[-1].list != line->list)
				print_list(summary, line);
		} else if (line->totals.hits || line->totals.missed || line->doubtful.nr ||
			   line->detached ||
			   ((nr_single <= SHORT_LIST || is_verbose) && !line->evsel->is_filler)) {
			print_line(line->evsel->name, line);
		} else {
			nr_idle += !line->evsel->is_filler;
		}
	}
	if (nr_idle)
		pr_info("%zu of the %zu events had no hits", nr_idle, nr_single);
}

void summary__print(const struct summary *summary)
{
	print_lines(summary);
	print_costs(summary);
	array__for_each(line, &summary->lines)
		warn_of_line(summary, line);
	if (summary->lost_tracking)
		pr_warning(
			"%" PRIu64
			" records of mappings and tasks were lost: some names may be missing or wrong",
			summary->lost_tracking);
}

static void add_cost(struct json_object *object, struct cost cost)
{
	json__set_u64(object, "cost_ns", cost.most_ns);
	if (cost.least_ns != cost.most_ns)
		json__set_u64(object, "least_cost_ns", cost.least_ns);
}

static struct json_object *names_to_json(const struct strlist *names)
{
	struct json_object *array = json_object_new_array();

	array__for_each(name, names)
		json__push_text(array, *name);
	return array;
}

/* The losses as the rings, the output and a table report them, independently of the hit counts. */
static u64 reported_losses(const struct summary_line *line)
{
	return line->totals.in_table ? line->totals.lost : line->lost_in_rings + line->unwritten;
}

static struct json_object *spans_to_json(const struct span_totals *spans)
{
	struct json_object *object = json_object_new_object();

	json__set_u64(object, "starts", spans->starts);
	json__set_u64(object, "filtered_starts", spans->filtered_starts);
	json__set_u64(object, "starts_without_end", spans->unended);
	json__set_u64(object, "ends_without_start", spans->startless);
	json__set_u64(object, "reused_keys", spans->reused_keys);
	json__set_u64(object, "map_full", spans->unstored);
	json__set_u64(object, "unread_start_keys", spans->unread_starts);
	json__set_u64(object, "unread_end_keys", spans->unread_ends);
	return object;
}

static struct json_object *line_to_json(const struct summary *summary,
					const struct summary_line *line)
{
	const struct {
		const char *key;
		u64 value;
	} fields[] = {
		{ "sites", line->totals.sites },   { "hits", line->totals.hits },
		{ "kept", line->totals.kept },     { "filtered", line->totals.filtered },
		{ "lost", line->totals.lost },     { "failed_reads", line->totals.failed_reads },
		{ "missed", line->totals.missed },
	};
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "name", json_object_new_string(line->evsel->name));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		json__set_u64(object, fields[i].key, fields[i].value);
	if (line->has_program && !line->evsel->attr.write_backward)
		json__set_u64(object, "lost_reported", reported_losses(line));
	if (line->evsel->program_period) {
		json__set_u64(object, "period", line->evsel->program_period);
		json__set_u64(object, "skipped", line->totals.skipped);
	}
	if (summary->has_max_events)
		json__set_u64(object, "past_limit", line->past_limit);
	if (line->doubtful.nr)
		json_object_object_add(object, "doubtful", names_to_json(&line->doubtful));
	if (line->totals.has_calls || line->totals.has_spans)
		json__set_u64(object, "unmatched", line->totals.unmatched);
	if (line->totals.has_spans)
		json_object_object_add(object, "spans", spans_to_json(&line->totals.spans));
	if (line->evsel->attr.write_backward)
		json__set_bool(object, "overwrite", true);
	if (line->has_cost)
		add_cost(object, line->cost);
	if (line->detached) {
		json__set_u64(object, "detached_after_ms",
			      line->detached->detached_ns / NSEC_PER_MSEC);
		if (line->detached->excess_rate)
			json__set_u64(object, "detached_at_rate", line->detached->excess_rate);
	}
	return object;
}

/* Programs on links have no event, so only this list has them. */
static struct json_object *detached_to_json(const struct rate_guard *guard)
{
	struct json_object *names = json_object_new_array();

	for (size_t i = 0; i < guard->nr_detached; i++)
		json_object_array_add(names, json_object_new_string(guard->detached[i]->name));
	return names;
}

struct error *summary__write_json(const struct summary *summary, int fd, const char *name)
{
	JSON(root, json_object_new_object());
	struct json_object *events = json__add_array(root, "events");
	struct cost total = { 0 };
	STRBUF(text);

	array__for_each(line, &summary->lines) {
		if (!line->evsel->is_filler)
			json_object_array_add(events, line_to_json(summary, line));
	}
	json__set_u64(root, "enabled_ns", summary->enabled_ns);
	if (total_cost(summary, &total) >= 0)
		add_cost(root, total);
	if (summary->guard->max_rate || summary->guard->nr_detached)
		json_object_object_add(root, "detached", detached_to_json(summary->guard));
	if (summary->gaps)
		gaps__add_to_json(summary->gaps, root);
	if (summary->stacks)
		profile_summary__add_stacks(summary->stacks, root);
	if (summary->maps.len) {
		struct json_object *maps = json_object_new_object();

		json_object_set_serializer(maps, json_object_userdata_to_json_string,
					   summary->maps.data, NULL);
		json_object_object_add(root, "maps", maps);
	}
	strbuf__addf(&text, "%s\n", json__text(root));
	if (!file__write_all(fd, text.data, text.len))
		return error__errno("cannot write to '%s'", name);
	return NULL;
}

void summary__release(struct summary *summary)
{
	array__for_each(line, &summary->lines)
		strlist__release(&line->doubtful);
	array__release(&summary->lines);
	strbuf__release(&summary->maps);
}
