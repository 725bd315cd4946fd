// SPDX-License-Identifier: GPL-2.0-only
#include "trace/tables.h"

#include "print/histogram.h"
#include "print/text.h"

#define NUMBER_WIDTH 12
/* A longer key shifts its own row, and not the whole column. */
#define MAX_COLUMN_WIDTH 40

/* The rows that have the same keys. */
struct group {
	const struct aggregate_row *rows;
	size_t nr_rows;
	u64 count, nr_unread; /* with and without a value */
	__int128 sum, weight;
	bool is_doubtful;
};

struct table_view {
	const struct aggregate *aggregate;
	const struct aggregate_opts *opts;
	ARRAY(struct group) groups;
	size_t widths[AGGREGATE_MAX_KEYS];
	struct strbuf *out;
};

static int compare_keys(const void *a, const void *b)
{
	const struct aggregate_row *left = a, *right = b;
	int order = compare(left->unread_keys, right->unread_keys);

	for (size_t i = 0; !order && i < left->keys.nr; i++)
		order = strverscmp(left->keys.v[i], right->keys.v[i]);
	return order;
}

static int compare_groups(const void *a, const void *b)
{
	const struct group *left = a, *right = b;

	return compare(right->weight, left->weight) ?: compare_keys(left->rows, right->rows);
}

static void make_groups(struct table_view *view)
{
	struct group *group = NULL;

	array__for_each(row, &view->aggregate->rows) {
		if (!group || compare_keys(group->rows, row) != 0) {
			group = array__push(&view->groups);
			group->rows = row;
		}
		group->nr_rows++;
		group->is_doubtful |= row->is_doubtful;
		if (row->no_value) {
			group->nr_unread += row->count;
			continue;
		}
		group->count += row->count;
		group->sum += row->sum;
		group->weight = view->opts->kind == AGGREGATE_SUM ? group->sum : group->count;
	}
	if (!view->groups.nr && !view->opts->by.nr)
		array__push(&view->groups)->is_doubtful = view->aggregate->is_doubtful;
	array__sort(&view->groups, compare_groups);
}

static void print_buckets(const struct table_view *view, const struct group *group, bool json)
{
	struct histogram histogram = { .is_duration = view->aggregate->is_duration };

	for (const struct aggregate_row *row = group->rows; row < group->rows + group->nr_rows;
	     row++) {
		if (!row->no_value && row->bucket < HISTOGRAM_BUCKETS)
			histogram.counts[row->bucket] += row->count;
		else if (!row->no_value)
			histogram.nr_negative += row->count;
	}
	print__histogram(view->out, &histogram, json);
}

static void print_sum(__int128 sum, struct strbuf *out)
{
	const u64 step = 10000000000000000000ULL;
	unsigned __int128 size = sum < 0 ? -sum : sum;

	if (sum < 0)
		strbuf__addch(out, '-');
	if (size >= step)
		print__u64(out, size / step);
	print__padded(out, size % step, size >= step ? 19 : 0, '0');
}

static void print_json_key(const struct aggregate_row *row, size_t index, struct strbuf *out)
{
	if (row->unread_keys >> index & 1)
		strbuf__addstr(out, "null");
	else
		print__name(out, row->keys.v[index], !(row->decimal_keys >> index & 1));
}

/* Text that could be taken for a failed read, or for nothing, is quoted. */
static void print_text_key(const struct strlist *keys, u32 unread, size_t index, struct strbuf *out)
{
	const char *key = keys->v[index];

	if (!*key || (streq(key, "(fault)") && !(unread >> index & 1)))
		print__string(out, key, SIZE_MAX, false);
	else
		print__name(out, key, false);
}

static void print_object(const struct table_view *view, const struct group *group,
			 const char *title)
{
	const struct aggregate_opts *opts = view->opts;
	struct strbuf *out = view->out;

	strbuf__addf(out, "{%s,\"by\":{", title);
	for (size_t i = 0; i < opts->by.nr; i++) {
		print__key(out, opts->by.v[i], true);
		print_json_key(group->rows, i, out);
	}
	strbuf__addstr(out, "},\"count\":");
	print__u64(out, group->count);
	if (opts->kind != AGGREGATE_COUNT) {
		print__key(out, "sum", true);
		print_sum(group->sum, out);
		print__key(out, "unread", true);
		print__u64(out, group->nr_unread);
	}
	if (opts->kind == AGGREGATE_HISTOGRAM) {
		print__key(out, "buckets", true);
		print_buckets(view, group, true);
	}
	strbuf__addstr(out, group->is_doubtful ? ",\"doubtful\":true}\n" : "}\n");
}

/* These two put at least WIDTH characters. */
static void add_sum(const struct table_view *view, const struct group *group, int width)
{
	STRBUF(text);

	if (view->aggregate->is_duration)
		print__duration(&text, group->sum);
	else
		print_sum(group->sum, &text);
	strbuf__addf(view->out, "%*s", width, text.data);
}

static void add_mean(const struct table_view *view, const struct group *group, int width)
{
	STRBUF(text);

	if (!group->count)
		strbuf__addch(&text, '-');
	else if (view->aggregate->is_duration)
		print__duration(&text, group->sum / group->count);
	else
		strbuf__addf(&text, "%.1Lf", (long double)group->sum / group->count);
	strbuf__addf(view->out, "%*s", width, text.data);
}

static void add_doubt(const struct table_view *view, const struct group *group)
{
	if (group->is_doubtful)
		strbuf__addch(view->out, '?');
}

static void add_unread(const struct table_view *view, const struct group *group)
{
	if (group->nr_unread)
		strbuf__addf(view->out, "  (and %llu whose value could not be read)",
			     (unsigned long long)group->nr_unread);
}

/* The '?' of a doubtful count takes the place of the first blank. */
static void add_cells(const struct table_view *view, const struct strlist *texts, u32 unread,
		      bool is_marked)
{
	for (size_t i = 0; i < texts->nr; i++) {
		size_t start;

		strbuf__addstr(view->out, !i && is_marked ? " " : "  ");
		start = view->out->len;
		print_text_key(texts, unread, i, view->out);
		while (i + 1 < texts->nr && view->out->len - start < view->widths[i])
			strbuf__addch(view->out, ' ');
	}
}

static void print_table(struct table_view *view)
{
	const struct aggregate_opts *opts = view->opts;
	struct strbuf *out = view->out;

	for (size_t i = 0; i < opts->by.nr; i++) {
		view->widths[i] = strlen(opts->by.v[i]);
		array__for_each(group, &view->groups)
			view->widths[i] = max(view->widths[i], min(strlen(group->rows->keys.v[i]),
								   (size_t)MAX_COLUMN_WIDTH));
	}
	if (opts->kind == AGGREGATE_SUM)
		strbuf__addf(out, "%*s %*s ", NUMBER_WIDTH, "sum", NUMBER_WIDTH, "mean");
	strbuf__addf(out, "%*s", NUMBER_WIDTH, "count");
	add_cells(view, &opts->by, 0, false);
	strbuf__addch(out, '\n');
	array__for_each(group, &view->groups) {
		if (opts->kind == AGGREGATE_SUM) {
			add_sum(view, group, NUMBER_WIDTH);
			strbuf__addch(out, ' ');
			add_mean(view, group, NUMBER_WIDTH);
			strbuf__addch(out, ' ');
		}
		print__padded(out, group->count, NUMBER_WIDTH, ' ');
		add_doubt(view, group);
		if (opts->by.nr)
			add_cells(view, &group->rows->keys, group->rows->unread_keys,
				  group->is_doubtful);
		add_unread(view, group);
		strbuf__addch(out, '\n');
	}
}

static void print_histograms(const struct table_view *view)
{
	struct strbuf *out = view->out;

	array__for_each(group, &view->groups) {
		strbuf__addch(out, ' ');
		for (size_t i = 0; i < view->opts->by.nr; i++) {
			print__key(out, view->opts->by.v[i], false);
			print_text_key(&group->rows->keys, group->rows->unread_keys, i, out);
		}
		strbuf__addstr(out, view->opts->by.nr ? ": count " : " count ");
		print__u64(out, group->count);
		add_doubt(view, group);
		strbuf__addstr(out, ", mean ");
		add_mean(view, group, 0);
		strbuf__addstr(out, ", sum ");
		add_sum(view, group, 0);
		add_unread(view, group);
		print_buckets(view, group, false);
		strbuf__addch(out, '\n');
	}
}

void tables__print(struct aggregate *aggregate, const struct aggregate_opts *opts,
		   const char *title, bool json, struct strbuf *out)
{
	struct table_view view = { .aggregate = aggregate, .opts = opts, .out = out };

	array__sort(&aggregate->rows, compare_keys);
	make_groups(&view);
	if (json) {
		array__for_each(group, &view.groups)
			print_object(&view, group, title);
	} else {
		strbuf__addf(out, "%s:\n", title);
		if (opts->kind == AGGREGATE_HISTOGRAM)
			print_histograms(&view);
		else
			print_table(&view);
	}
	array__release(&view.groups);
}
