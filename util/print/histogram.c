// SPDX-License-Identifier: GPL-2.0-only
#include "print/histogram.h"

#include <inttypes.h>
#include <string.h>

#include "print/text.h"

#define BAR_WIDTH 40
#define MAX_EMPTY_ROWS 6
#define RANGE_WIDTH 13
#define DURATION_RANGE_WIDTH 17

static u64 least(unsigned int bucket)
{
	return bucket ? 1ULL << (bucket - 1) : 0;
}

static void add_json(struct strbuf *out, const struct histogram *histogram)
{
	STRBUF(items);

	if (histogram->nr_negative)
		strbuf__addf(&items, ",{\"min\":null,\"max\":-1,\"count\":%" PRIu64 "}",
			     histogram->nr_negative);
	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (histogram->counts[i])
			strbuf__addf(&items,
				     ",{\"min\":%" PRIu64 ",\"max\":%" PRIu64 ",\"count\":%" PRIu64
				     "}",
				     least(i), i ? 2 * least(i) - 1 : 0, histogram->counts[i]);
	}
	strbuf__addf(out, "[%s]", items.len ? items.data + 1 : "");
}

/* 2 to the power of EXPONENT, as "512" or "4K"; or as a time. */
static void add_power(struct strbuf *out, unsigned int exponent, bool is_duration)
{
	static const char *const units[] = { "", "K", "M", "G", "T", "P", "E" };

	if (is_duration)
		print__duration(out, exponent < 64 ? 1ULL << exponent : UINT64_MAX);
	else
		strbuf__addf(out, "%u%s", 1U << exponent % 10, units[exponent / 10]);
}

static void add_range(struct strbuf *out, unsigned int bucket, bool is_duration)
{
	if (bucket < 2) {
		strbuf__addf(out, "[%u]", bucket);
		return;
	}
	strbuf__addch(out, '[');
	add_power(out, bucket - 1, is_duration);
	strbuf__addstr(out, ", ");
	add_power(out, bucket, is_duration);
	strbuf__addch(out, ')');
}

static void add_row(struct strbuf *out, const char *range, int width, u64 count, u64 most)
{
	size_t len = DIV_ROUND_UP((unsigned __int128)count * BAR_WIDTH, most);

	strbuf__addf(out, "\n    %-*s %10" PRIu64 " |", width, range, count);
	memset(strbuf__extend(out, len), '#', len);
}

void print__histogram(struct strbuf *out, const struct histogram *histogram, bool json)
{
	int width = histogram->is_duration ? DURATION_RANGE_WIDTH : RANGE_WIDTH;
	unsigned int first = HISTOGRAM_BUCKETS, last = 0;
	u64 most = histogram->nr_negative;

	if (json) {
		add_json(out, histogram);
		return;
	}
	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (histogram->counts[i]) {
			first = min(first, i);
			last = i;
			most = max(most, histogram->counts[i]);
		}
	}
	if (histogram->nr_negative)
		add_row(out, "< 0", width, histogram->nr_negative, most);
	for (unsigned int i = first; most && i <= last; i++) {
		unsigned int next = i;
		STRBUF(range);

		while (!histogram->counts[next])
			next++;
		if (next - i > MAX_EMPTY_ROWS) {
			strbuf__addstr(out, "\n    ...");
			i = next;
		}
		add_range(&range, i, histogram->is_duration);
		add_row(out, range.data, width, histogram->counts[i], most);
	}
}

void linear_histogram__add(struct linear_histogram *histogram, __int128 steps, u64 count)
{
	if (!histogram->bars.nr || histogram->bars.v[histogram->bars.nr - 1].steps != steps)
		array__push(&histogram->bars)->steps = steps;
	histogram->bars.v[histogram->bars.nr - 1].count += count;
}

static void add_linear_json(struct strbuf *out, const struct linear_histogram *histogram)
{
	strbuf__addch(out, '[');
	array__for_each(bar, &histogram->bars) {
		strbuf__addstr(out, bar == histogram->bars.v ? "{\"min\":" : ",{\"min\":");
		print__s128(out, bar->steps * histogram->step);
		strbuf__addstr(out, ",\"max\":");
		print__s128(out, (bar->steps + 1) * histogram->step - 1);
		strbuf__addf(out, ",\"count\":%" PRIu64 "}", bar->count);
	}
	strbuf__addch(out, ']');
}

/* Exactly, in the largest unit that divides the step. */
static void add_bound(struct strbuf *out, const struct linear_histogram *histogram, __int128 steps)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const sizes[] = { "", "K", "M", "G" };
	u64 step = histogram->step, factor = histogram->is_duration ? 1000 : 1024;
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(times) && step % factor == 0; unit++)
		step /= factor;
	print__s128(out, steps * step);
	strbuf__addstr(out, !steps ? "" : histogram->is_duration ? times[unit] : sizes[unit]);
}

static char *linear_range(const struct linear_histogram *histogram, __int128 steps)
{
	STRBUF(range);

	strbuf__addch(&range, '[');
	add_bound(&range, histogram, steps);
	if (histogram->step > 1) {
		strbuf__addstr(&range, ", ");
		add_bound(&range, histogram, steps + 1);
	}
	strbuf__addch(&range, histogram->step > 1 ? ')' : ']');
	return strbuf__detach(&range);
}

void print__linear_histogram(struct strbuf *out, const struct linear_histogram *histogram,
			     bool json)
{
	int width = RANGE_WIDTH;
	u64 most = 1;

	if (json) {
		add_linear_json(out, histogram);
		return;
	}
	array__for_each(bar, &histogram->bars) {
		__autofree char *range = linear_range(histogram, bar->steps);

		width = max(width, (int)strlen(range));
		most = max(most, bar->count);
	}
	array__for_each(bar, &histogram->bars) {
		__int128 steps = bar == histogram->bars.v ? bar->steps : bar[-1].steps + 1;

		if (bar->steps - steps > MAX_EMPTY_ROWS) {
			strbuf__addstr(out, "\n    ...");
			steps = bar->steps;
		}
		for (; steps <= bar->steps; steps++) {
			__autofree char *range = linear_range(histogram, steps);

			add_row(out, range, width, steps == bar->steps ? bar->count : 0, most);
		}
	}
}
