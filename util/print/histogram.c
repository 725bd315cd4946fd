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
