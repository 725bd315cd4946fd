// SPDX-License-Identifier: GPL-2.0-only
#include "trace/tables.h"

#include <inttypes.h>

#include "print/histogram.h"
#include "print/text.h"
#include "trace/lines.h"
#include "trace/table-groups.h"

#define NUMBER_WIDTH 12
#define STAT_WIDTH 9
/* A longer key shifts its own row, and not the whole column. */
#define MAX_COLUMN_WIDTH 40
#define MAX_NUMBERS (NR_STATS + 2)
#define MEAN_DECIMALS 12
/* From here up, a sum is easier to read with a prefix beside it. */
#define LEAST_SCALED_SUM 100000

static const char *const stat_names[NR_STATS] = { "min", "p50", "p90", "p99", "max" };

struct table_view {
	const struct tables_opts *opts;
	const struct aggregate_opts *asked;
	const struct aggregate *first;
	bool names_events; /* in a column of their own */
	struct table_groups groups;
	u64 nr_omitted_rows, nr_omitted_hits;
	struct strbuf *out;
};

static void print_buckets(const struct table_view *view, const struct table_group *group)
{
	struct linear_histogram linear = { view->asked->step, view->first->is_duration, { 0 } };
	struct histogram powers = { .is_duration = view->first->is_duration };

	for (size_t i = 0; i < group->nr_rows; i++) {
		const struct aggregate_row *row = group->rows[i].row;

		if (row->no_value)
			continue;
		if (linear.step)
			linear_histogram__add(&linear, row->steps, row->count);
		else if (row->bucket < HISTOGRAM_BUCKETS)
			powers.counts[row->bucket] += row->count;
		else
			powers.nr_negative += row->count;
	}
	if (linear.step)
		print__linear_histogram(view->out, &linear, view->opts->json);
	else
		print__histogram(view->out, &powers, view->opts->json);
	array__release(&linear.bars);
}

/* Rounded to DECIMALS places, of which zeros at the end are left out unless there is only one. */
static void print_mean(const struct table_group *group, int decimals, struct strbuf *out)
{
	unsigned __int128 size = group->sum < 0 ? -group->sum : group->sum;
	u64 scale = 1, fraction;

	for (int i = 0; i < decimals; i++)
		scale *= 10;
	fraction = (size % group->count * scale + group->count / 2) / group->count;
	strbuf__addstr(out, group->sum < 0 ? "-" : "");
	print__s128(out, (__int128)(size / group->count) + fraction / scale);
	for (fraction %= scale; decimals > 1 && fraction % 10 == 0; decimals--)
		fraction /= 10;
	strbuf__addch(out, '.');
	print__padded(out, fraction, decimals, '0');
}

static void print_json_keys(const struct table_view *view, const struct worded_row *row)
{
	const struct strlist *names = &view->asked->by;
	struct strbuf *out = view->out;
	STRBUF(cut);

	strbuf__addstr(out, ",\"by\":{");
	for (size_t i = 0; i < names->nr; i++) {
		print__key(out, names->v[i], true);
		strbuf__addf(out, row->quoted >> i & 1 ? "\"%s\"" : "%s", row->keys.v[i]);
		if (row->cut >> i & 1) {
			strbuf__addch(&cut, cut.len ? ',' : '[');
			print__name(&cut, names->v[i], true);
		}
	}
	if (view->asked->by_stack) {
		print__key(out, "stack", true);
		strbuf__addstr(out, row->stack);
	}
	strbuf__addch(out, '}');
	if (cut.len)
		strbuf__addf(out, ",\"cut\":%s]", cut.data);
}

static void print_json_stats(const struct table_group *group, struct strbuf *out)
{
	for (int i = 0; i <= NR_STATS; i++) {
		print__key(out, i < NR_STATS ? stat_names[i] : "mean", true);
		if (!group->count)
			strbuf__addstr(out, "null");
		else if (i < NR_STATS)
			print__s128(out, group->stats[i]);
		else
			print_mean(group, MEAN_DECIMALS, out);
	}
}

static void print_object(const struct table_view *view, const struct table_group *group)
{
	const struct aggregate *aggregate = group->nr_rows ? group->rows->aggregate : view->first;
	struct strbuf *out = view->out;

	strbuf__addf(out, "{%s", view->opts->when);
	print__key(out, "event", true);
	print__name(out, aggregate->event->name, true);
	strbuf__addf(out, ",\"final\":%s", view->opts->is_final ? "true" : "false");
	print_json_keys(view, group->rows);
	strbuf__addf(out, ",\"count\":%" PRIu64, group->count);
	if (view->asked->kind != AGGREGATE_COUNT) {
		print__key(out, "sum", true);
		print__s128(out, group->sum);
		strbuf__addf(out, ",\"unread\":%" PRIu64, group->nr_unread);
	}
	if (view->asked->kind == AGGREGATE_STATS)
		print_json_stats(group, out);
	if (view->asked->has_bars) {
		print__key(out, "buckets", true);
		print_buckets(view, group);
	}
	if (view->nr_omitted_rows)
		strbuf__addf(out, ",\"omitted\":{\"rows\":%" PRIu64 ",\"count\":%" PRIu64 "}",
			     view->nr_omitted_rows, view->nr_omitted_hits);
	strbuf__addstr(out, group->is_doubtful ? ",\"doubtful\":true}\n" : "}\n");
}

static char *value_text(const struct table_view *view, __int128 value)
{
	STRBUF(text);

	if (view->first->is_duration)
		print__duration(&text, value);
	else
		print__s128(&text, value);
	return strbuf__detach(&text);
}

/* The prefix says nothing of what is being added up, which only a duration's type tells. */
static char *sum_text(const struct table_view *view, const struct table_group *group)
{
	__autofree char *exact = value_text(view, group->sum);
	STRBUF(scaled);

	if (view->first->is_duration ||
	    (group->sum < LEAST_SCALED_SUM && group->sum > -LEAST_SCALED_SUM))
		return take_ptr(exact);
	print__with_prefix(&scaled, group->sum);
	return xasprintf("%s (%s)", exact, scaled.data);
}

static char *mean_text(const struct table_view *view, const struct table_group *group)
{
	STRBUF(text);

	if (!group->count)
		return xstrdup("-");
	if (view->first->is_duration)
		return value_text(view, group->sum / group->count);
	print_mean(group, 1, &text);
	return strbuf__detach(&text);
}

/* The cells before the keys, which end with the count. Without a GROUP, their headings. */
static void list_numbers(const struct table_view *view, const struct table_group *group,
			 struct strlist *cells)
{
	enum aggregate_kind kind = view->asked->kind;

	if (kind == AGGREGATE_SUM) {
		array__add(cells, group ? sum_text(view, group) : xstrdup("sum"));
		array__add(cells, group ? mean_text(view, group) : xstrdup("mean"));
	}
	for (int i = 0; kind == AGGREGATE_STATS && i < NR_STATS; i++) {
		if (group && group->count)
			array__add(cells, value_text(view, group->stats[i]));
		else
			strlist__add(cells, group ? "-" : stat_names[i]);
		if (i == STAT_MIN)
			array__add(cells, group ? mean_text(view, group) : xstrdup("mean"));
	}
	array__add(cells, group ? xasprintf("%" PRIu64, group->count) : xstrdup("count"));
}

/* Likewise. */
static void list_keys(const struct table_view *view, const struct table_group *group,
		      struct strlist *cells)
{
	for (ssize_t i = -(ssize_t)view->names_events; i < (ssize_t)view->asked->by.nr; i++) {
		STRBUF(text);

		if (i < 0)
			print__name(&text, group ? group->rows->aggregate->event->name : "event",
				    false);
		else if (group)
			strbuf__addstr(&text, group->rows->keys.v[i]);
		else
			print__name(&text, view->asked->by.v[i], false);
		array__add(cells, strbuf__detach(&text));
	}
}

static void add_unread(const struct table_view *view, const struct table_group *group)
{
	if (group->nr_unread)
		strbuf__addf(view->out, "  (and %" PRIu64 " whose value could not be read)",
			     group->nr_unread);
}

/* Each frame is on a line of its own. */
static void add_stack(const struct table_view *view, const struct table_group *group)
{
	if (view->asked->by_stack)
		strbuf__addstr(view->out, group->rows->stack);
}

struct column_widths {
	int numbers[MAX_NUMBERS], keys[AGGREGATE_MAX_KEYS + 1];
};

static void widen_columns(const struct table_view *view, const struct table_group *group,
			  struct column_widths *widths)
{
	int least = view->asked->kind == AGGREGATE_STATS ? STAT_WIDTH : NUMBER_WIDTH;
	STRLIST(numbers);
	STRLIST(keys);

	list_numbers(view, group, &numbers);
	list_keys(view, group, &keys);
	for (size_t i = 0; i < numbers.nr; i++)
		widths->numbers[i] =
			max(group ? widths->numbers[i] : least, (int)strlen(numbers.v[i]));
	for (size_t i = 0; i < keys.nr; i++) {
		size_t len = group ? strnlen(keys.v[i], MAX_COLUMN_WIDTH) : strlen(keys.v[i]);

		widths->keys[i] = max(widths->keys[i], (int)len);
	}
}

/* The '?' of a doubtful count takes the place of the first blank. */
static void print_line(const struct table_view *view, const struct table_group *group,
		       const struct column_widths *widths)
{
	bool is_marked = group && group->is_doubtful;
	STRLIST(numbers);
	STRLIST(keys);

	list_numbers(view, group, &numbers);
	list_keys(view, group, &keys);
	for (size_t i = 0; i < numbers.nr; i++)
		strbuf__addf(view->out, "%s%*s", i ? " " : "", widths->numbers[i], numbers.v[i]);
	strbuf__addstr(view->out, is_marked ? "?" : "");
	for (size_t i = 0; i < keys.nr; i++)
		strbuf__addf(view->out, "%s%-*s", !i && is_marked ? " " : "  ",
			     i + 1 < keys.nr ? widths->keys[i] : 0, keys.v[i]);
	if (group) {
		add_unread(view, group);
		add_stack(view, group);
	}
	strbuf__addch(view->out, '\n');
}

static void print_table(const struct table_view *view)
{
	struct column_widths widths = { 0 };

	widen_columns(view, NULL, &widths);
	array__for_each(group, &view->groups)
		widen_columns(view, group, &widths);
	print_line(view, NULL, &widths);
	array__for_each(group, &view->groups)
		print_line(view, group, &widths);
}

static void print_histogram(const struct table_view *view, const struct table_group *group)
{
	__autofree char *mean = mean_text(view, group), *sum = sum_text(view, group);
	struct strbuf *out = view->out;
	STRLIST(names);
	STRLIST(keys);

	list_keys(view, NULL, &names);
	list_keys(view, group, &keys);
	strbuf__addch(out, ' ');
	for (size_t i = 0; i < keys.nr; i++)
		strbuf__addf(out, " %s=%s", names.v[i], keys.v[i]);
	strbuf__addf(out, "%s count %" PRIu64 "%s, mean %s, sum %s", keys.nr ? ":" : "",
		     group->count, group->is_doubtful ? "?" : "", mean, sum);
	for (int i = 0; view->asked->kind == AGGREGATE_STATS && group->count && i < NR_STATS; i++) {
		__autofree char *text = value_text(view, group->stats[i]);

		strbuf__addf(out, ", %s %s", stat_names[i], text);
	}
	add_unread(view, group);
	add_stack(view, group);
	print_buckets(view, group);
	strbuf__addch(out, '\n');
}

static void print_text(const struct table_view *view, const char *name)
{
	struct strbuf *out = view->out;

	print__name(out, name, false);
	if (view->asked->value) {
		strbuf__addch(out, ' ');
		print__name(out, view->asked->value, false);
	}
	strbuf__addf(out, "%s:\n", view->opts->when);
	if (!view->asked->has_bars)
		print_table(view);
	for (size_t i = 0; view->asked->has_bars && i < view->groups.nr; i++)
		print_histogram(view, &view->groups.v[i]);
	if (view->nr_omitted_rows)
		strbuf__addf(out, "  (and %" PRIu64 " more row%s, with %" PRIu64 " hit%s)\n",
			     view->nr_omitted_rows, view->nr_omitted_rows > 1 ? "s" : "",
			     view->nr_omitted_hits, view->nr_omitted_hits > 1 ? "s" : "");
}

static void keep_top(struct table_view *view)
{
	while (view->asked->top && view->groups.nr > view->asked->top) {
		const struct table_group *last = &view->groups.v[--view->groups.nr];

		view->nr_omitted_rows++;
		view->nr_omitted_hits += last->count + last->nr_unread;
	}
}

static bool is_by_function(const struct aggregate *aggregate, size_t nr_keys)
{
	for (size_t i = 0; i < nr_keys; i++) {
		if (!aggregate->columns[i])
			return true;
	}
	return false;
}

/* Prints the NR aggregates from FIRST as one table. */
static void print_merged(const struct aggregate *first, size_t nr, const struct tables_opts *opts,
			 struct strbuf *out)
{
	__cleanup(worded_rows__release) struct worded_rows rows = { 0 };
	const struct aggregate_opts *asked = opts->aggregate;
	struct table_view view = { .opts = opts, .asked = asked, .first = first, .out = out };
	bool is_list = first[nr - 1].event != first->event;

	for (size_t i = 0; i < nr; i++) {
		table_keys__word(&first[i], asked->by.nr, opts->symbolizer, opts->json, &rows);
		view.names_events |= is_list && !is_by_function(&first[i], asked->by.nr);
	}
	if (asked->by_stack)
		worded_rows__name_stacks(&rows, opts->symbolizer, opts->json);
	table_groups__make(&view.groups, &rows, asked->kind);
	if (!view.groups.nr && !asked->by.nr && !asked->by_stack && !is_list)
		array__push(&view.groups)->is_doubtful = first->is_doubtful;
	keep_top(&view);
	if (!opts->json)
		print_text(&view, is_list ? first->list : short_event_name(first->event));
	for (size_t i = 0; opts->json && i < view.groups.nr; i++)
		print_object(&view, &view.groups.v[i]);
	array__release(&view.groups);
}

/* In JSON each tracepoint of a list has rows of its own, unless they compete for the top. */
static bool share_table(const struct aggregate *a, const struct aggregate *b,
			const struct tables_opts *opts)
{
	return a->event == b->event ||
	       (a->list && a->list == b->list && (!opts->json || opts->aggregate->top));
}

void tables__print(const struct aggregates *aggregates, const struct tables_opts *opts,
		   struct strbuf *out)
{
	const struct aggregate *all = aggregates->v;

	for (size_t first = 0, end = 0; first < aggregates->nr; first = end) {
		while (end < aggregates->nr && share_table(&all[first], &all[end], opts))
			end++;
		if (!opts->json && (first || opts->follows_text))
			strbuf__addch(out, '\n');
		print_merged(&all[first], end - first, opts, out);
	}
}
