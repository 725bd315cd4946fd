// SPDX-License-Identifier: GPL-2.0-only
#include "print/histogram.h"

#include <inttypes.h>
#include <string.h>

#define BAR_WIDTH 40

static u64 least(unsigned int bucket)
{
	return bucket ? 1ULL << (bucket - 1) : 0;
}

static void add_json(struct strbuf *out, const u64 *counts)
{
	const char *separator = "";

	strbuf__addch(out, '[');
	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (!counts[i])
			continue;
		strbuf__addf(out,
			     "%s{\"min\":%" PRIu64 ",\"max\":%" PRIu64 ",\"count\":%" PRIu64 "}",
			     separator, least(i), i ? 2 * least(i) - 1 : 0, counts[i]);
		separator = ",";
	}
	strbuf__addch(out, ']');
}

/* 2 to the power of EXPONENT, as "512" or "4K". */
static void add_power(struct strbuf *out, unsigned int exponent)
{
	static const char *const units[] = { "", "K", "M", "G", "T", "P", "E" };

	strbuf__addf(out, "%u%s", 1U << exponent % 10, units[exponent / 10]);
}

static void add_row(struct strbuf *out, unsigned int bucket, u64 count, u64 most)
{
	size_t len = DIV_ROUND_UP((unsigned __int128)count * BAR_WIDTH, most);
	STRBUF(range);

	if (bucket < 2) {
		strbuf__addf(&range, "[%u]", bucket);
	} else {
		strbuf__addch(&range, '[');
		add_power(&range, bucket - 1);
		strbuf__addstr(&range, ", ");
		add_power(&range, bucket);
		strbuf__addch(&range, ')');
	}
	strbuf__addf(out, "\n    %-13s %10" PRIu64 " |", range.data, count);
	memset(strbuf__extend(out, len), '#', len);
}

void print__histogram(struct strbuf *out, const u64 counts[HISTOGRAM_BUCKETS], bool json)
{
	unsigned int first = HISTOGRAM_BUCKETS, last = 0;
	u64 most = 0;

	if (json) {
		add_json(out, counts);
		return;
	}
	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (counts[i]) {
			first = min(first, i);
			last = i;
			most = max(most, counts[i]);
		}
	}
	for (unsigned int i = first; most && i <= last; i++)
		add_row(out, i, counts[i], most);
}
