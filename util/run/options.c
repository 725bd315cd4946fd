// SPDX-License-Identifier: GPL-2.0-only
#include "run/options.h"

#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "event/habits.h"
#include "loader/image/section.h"
#include "probe/syntax/spec.h"

#define MAX_RING_SIZE (1ULL << 31)
#define MAX_DELAY_MS (1ULL << 40)

struct unit {
	const char *name;
	u64 factor;
};

static const struct unit size_units[] = {
	{ "B", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 }, { NULL, 0 },
};

static const struct unit time_units[] = {
	{ "s", 1000 }, { "m", 60000 }, { "h", 3600000 }, { "d", 86400000 }, { NULL, 0 },
};

static const struct unit count_units[] = {
	{ "", 1 },
	{ "k", 1000 },
	{ "M", 1000000 },
	{ NULL, 0 },
};

/* A number above zero, and then one of UNITS. */
static bool parse_scaled(const char *text, const struct unit *units, u64 *value)
{
	size_t nr_digits = strspn(text, "0123456789");
	__autofree char *digits = xstrndup(text, nr_digits);

	for (; units->name; units++) {
		if (strcasecmp(text + nr_digits, units->name) == 0)
			return text__to_u64(digits, value) && *value &&
			       !__builtin_mul_overflow(*value, units->factor, value);
	}
	return false;
}

struct error *run_opts__parse_event(void *value, const char *text)
{
	struct run_opts *opts = value;
	size_t first = opts->specs.nr;
	struct error *err = event_specs__parse(&opts->specs, text);

	opts->first_of_last_option = first;
	for (size_t i = first; i < opts->specs.nr; i++)
		opts->specs.v[i].exec = opts->specs.v[i].is_file ? opts->exec : NULL;
	/* A program's braces read as a group of events, and a path may have any character. */
	for (size_t i = first; !err && i < opts->specs.nr; i++) {
		if (opts->specs.v[i].is_file)
			return NULL;
	}
	return habits__explain_syntax(err, text);
}

/* An -x that comes too late would leave its probe to be looked for somewhere else. */
static struct error *check_exec_is_used(const struct run_opts *opts)
{
	array__for_each(spec, &opts->specs) {
		if (spec->exec == opts->exec)
			return NULL;
	}
	return opts->exec ? error__hint(error__new(EINVAL, "no probe follows -x '%s'", opts->exec),
					"put -x before the probes that are in that file") :
			    NULL;
}

struct error *run_opts__parse_exec(void *value, const char *text)
{
	struct run_opts *opts = value;

	TRY(check_exec_is_used(opts));
	opts->exec = text;
	return NULL;
}

static enum span_role last_role(const struct run_opts *opts)
{
	return opts->specs.nr ? opts->specs.v[opts->specs.nr - 1].role : SPAN_ROLE_NONE;
}

/*
 * One probe cannot have both markers and functions, but the side of a span can, as alternatives.
 * Adds to PROBES the TEXT with each of the two lists in its place, or nothing if it has one kind.
 * Only the first keeps the NAME=.
 */
static void split_by_kind(const char *text, struct strlist *probes)
{
	__cleanup(section__release) struct section section = { 0 };
	__cleanup(error__deletep) struct error *err = section__parse(&section, text, NULL);
	__autofree char *point = NULL;
	const char *definition, *start, *end;
	STRBUF(first_kind);
	STRBUF(other_kind);
	STRLIST(items);
	struct strbuf *list = &first_kind;

	definition = !err && section.kind == SECTION_PROBE ? strstr(text, section.target) : NULL;
	if (!definition)
		return;
	start = probe_spec__point_start(definition);
	end = point_text__end(start);
	point = xstrndup(start, end - start);
	point_text__split(point, &items);
	array__for_each(item, &items) {
		/* An exclusion goes with the item before it. */
		if (**item && **item != '!')
			list = (**item == '%') == (*items.v[0] == '%') ? &first_kind : &other_kind;
		strbuf__add_item(list, ",", *item);
	}
	if (!first_kind.len || !other_kind.len)
		return;
	array__add(probes, xasprintf("%.*s%s%s", (int)(start - text), text, first_kind.data, end));
	array__add(probes,
		   xasprintf("%.*s%s%s", (int)(definition - text), text, other_kind.data, end));
}

static struct error *add_one_liner(struct run_opts *opts, const char *option, enum span_role role,
				   const char *text)
{
	STRLIST(probes);

	TRY(habits__check_probe(text));
	if (role)
		split_by_kind(text, &probes);
	if (!probes.nr)
		strlist__add(&probes, text);
	opts->first_of_last_option = opts->specs.nr;
	array__for_each(probe, &probes) {
		array__add(&opts->specs, (struct event_spec){
						 .text = xstrdup(*probe),
						 .name = xstrdup(option),
						 .is_file = true,
						 .is_one_liner = true,
						 .role = role,
						 .exec = opts->exec,
						 .modifiers = xstrdup(""),
					 });
	}
	return NULL;
}

struct error *run_opts__parse_probe(void *opts, const char *text)
{
	return add_one_liner(opts, "--probe", SPAN_ROLE_NONE, text);
}

struct error *run_opts__parse_from(void *opts, const char *text)
{
	return add_one_liner(opts, "--from", SPAN_ROLE_START, text);
}

struct error *run_opts__parse_to(void *opts, const char *text)
{
	if (!last_role(opts))
		return error__new(EINVAL, "it must follow the --from that starts its span");
	return add_one_liner(opts, "--to", SPAN_ROLE_END, text);
}

struct error *run_opts__parse_key(void *value, const char *text)
{
	struct run_opts *opts = value;

	if (!last_role(opts))
		return error__new(EINVAL, "it must follow the --from or --to that it belongs to");
	for (size_t i = opts->first_of_last_option; i < opts->specs.nr; i++) {
		__autofree char *earlier = opts->specs.v[i].key;

		opts->specs.v[i].key = earlier ? xasprintf("%s,%s", earlier, text) : xstrdup(text);
	}
	return NULL;
}

static struct error *check_spans_end(const struct event_specs *specs)
{
	array__for_each(spec, specs) {
		if (spec->role == SPAN_ROLE_START &&
		    (spec + 1 == specs->v + specs->nr || !spec[1].role))
			return error__hint(
				error__new(EINVAL, "no --to follows --from '%s'", spec->text),
				"for the calls of one function, write --probe 'FUNCTION%%return $duration'");
	}
	return NULL;
}

struct error *run_opts__parse_filter(void *value, const char *text)
{
	struct run_opts *opts = value;

	if (!opts->specs.nr)
		return error__new(EINVAL, "it must follow the -e or --probe that it belongs to");
	if (!text[strspn(text, TEXT_BLANKS)])
		return error__new(EINVAL, "the filter is empty");
	for (size_t i = opts->first_of_last_option; i < opts->specs.nr; i++) {
		__autofree char *earlier = opts->specs.v[i].filter;

		opts->specs.v[i].filter =
			earlier ? xasprintf("(%s) && (%s)", earlier, text) : xstrdup(text);
	}
	return NULL;
}

struct error *run_opts__exclude_self(void *opts, const char *unused __maybe_unused)
{
	__autofree char *filter = xasprintf("common_pid != %d", getpid());

	if (!procfs__in_initial_pid_namespace())
		return error__new(EOPNOTSUPP,
				  "in a PID namespace, our number is not the one that filters see");
	return run_opts__parse_filter(opts, filter);
}

struct error *run_opts__parse_freq(void *value, const char *text)
{
	struct run_opts *opts = value;

	TRY(sampling__parse_freq(&opts->sampling, text));
	opts->freq_hz = opts->sampling.freq_hz;
	return NULL;
}

struct error *run_opts__parse_period(void *value, const char *text)
{
	struct run_opts *opts = value;

	TRY(sampling__parse_period(&opts->sampling, text));
	opts->period = opts->sampling.period;
	return NULL;
}

struct error *run_opts__parse_ring_size(void *value, const char *text)
{
	struct run_opts *opts = value;
	u64 size;

	if (text__to_u64(text, &size) && size)
		size = min(size, (u64)MAX_RING_SIZE) * getpagesize();
	else if (!parse_scaled(text, size_units, &size))
		return error__new(EINVAL, "'%s' is neither a number of pages nor a size such as 8M",
				  text);
	if (size > MAX_RING_SIZE)
		return error__new(EINVAL, "a buffer has at most %lluG", MAX_RING_SIZE >> 30);
	for (opts->ring_size = getpagesize(); opts->ring_size < size;)
		opts->ring_size *= 2;
	return NULL;
}

struct error *run_opts__parse_max_rate(void *value, const char *text)
{
	struct run_opts *opts = value;
	__autofree char *copy = xstrdup(text);

	if (!parse_scaled(text__trim(copy), count_units, &opts->max_rate))
		return error__new(
			EINVAL,
			"'%s' is not a whole number of hits a second above 0, such as 5000, 50k or 1M",
			text);
	return NULL;
}

struct error *run_opts__parse_count(void *count, const char *text)
{
	__autofree char *copy = xstrdup(text);

	if (!parse_scaled(text__trim(copy), count_units, count))
		return error__new(
			EINVAL, "'%s' is not a whole number above 0, such as 10, 50k or 1M", text);
	return NULL;
}

static bool add_toggle(struct run_opts *opts, char *text)
{
	u64 ms;

	if (!text__to_u64(text__trim(text), &ms) || ms > MAX_DELAY_MS ||
	    (opts->toggles_ms.nr && ms <= opts->toggles_ms.v[opts->toggles_ms.nr - 1]))
		return false;
	array__add(&opts->toggles_ms, ms);
	return true;
}

struct error *run_opts__parse_delay(void *value, const char *text)
{
	struct run_opts *opts = value;
	STRLIST(ranges);
	bool valid;

	array__release(&opts->toggles_ms);
	opts->start_disabled = true;
	if (streq(text, "-1"))
		return NULL;
	strlist__split(&ranges, text, ",");
	valid = ranges.nr > 0;
	array__for_each(range, &ranges) {
		char *end = *range, *start = strsep(&end, "-");

		valid = valid && add_toggle(opts, start) &&
			(end ? add_toggle(opts, end) : ranges.nr == 1);
	}
	if (!valid)
		return error__new(
			EINVAL,
			"'%s' is not -1, milliseconds, or rising ranges such as 10-20,50-60", text);
	if (opts->toggles_ms.nr && opts->toggles_ms.v[0] == 0) {
		opts->start_disabled = false;
		memmove(opts->toggles_ms.v, opts->toggles_ms.v + 1,
			--opts->toggles_ms.nr * sizeof(u64));
	}
	return NULL;
}

struct error *run_opts__parse_maps(void *value, const char *text)
{
	struct run_opts *opts = value;
	size_t nr_before = opts->maps.nr;

	strlist__split(&opts->maps, text, ",");
	return opts->maps.nr > nr_before ? NULL : error__new(EINVAL, "no map is named");
}

struct error *run_opts__parse_max_size(void *value, const char *text)
{
	struct run_opts *opts = value;

	if (!parse_scaled(text, size_units, &opts->max_size))
		return error__new(EINVAL, "'%s' is not a size that ends in B, K, M or G", text);
	return NULL;
}

struct error *run_opts__parse_switch(void *value, const char *text)
{
	struct run_opts *opts = value;

	if (!text || strcasecmp(text, "signal") == 0) {
		opts->switch_on_signal = true;
		return NULL;
	}
	/* Here the letter case counts: M is megabytes, and m is minutes. */
	if (text__ends_with(text, "M") ? parse_scaled(text, size_units, &opts->switch_size) :
					 parse_scaled(text, time_units, &opts->switch_ms) ||
						 parse_scaled(text, size_units, &opts->switch_size))
		return NULL;
	return error__new(EINVAL,
			  "'%s' is not 'signal', a size (B, K, M, G) or a time (s, m, h, d)", text);
}

struct error *run_opts__complete(struct run_opts *opts)
{
	log__configure(opts->quiet, opts->verbose);
	TRY(check_exec_is_used(opts));
	TRY(check_spans_end(&opts->specs));
	if (opts->freq_hz && opts->period)
		return error__new(EINVAL, "-F and -c cannot be combined");
	if (opts->start_disabled && !opts->toggles_ms.nr && !opts->control)
		return error__new(EINVAL, "with -D -1 and no --control, nothing would be recorded");
	if (opts->start_disabled && opts->toggles_ms.nr && opts->duration_ms && !opts->control &&
	    opts->duration_ms <= opts->toggles_ms.v[0])
		return error__hint(
			error__new(EINVAL, "--duration would end the run before -D starts it"),
			"the duration includes the delay");
	if (opts->max_events && opts->loader.aggregate.kind)
		return error__hint(
			error__new(EINVAL, "--max-events counts samples, and a table has none"),
			"--duration SECONDS ends a run that makes a table");
	if (opts->call_graph && opts->sampling.call_graph == CALL_GRAPH_NONE)
		opts->sampling.call_graph = CALL_GRAPH_FP;
	return NULL;
}

void run_opts__release(struct run_opts *opts)
{
	event_specs__release(&opts->specs);
	strlist__release(&opts->maps);
	strlist__release(&opts->loader.aggregate.by);
	array__release(&opts->toggles_ms);
}
