// SPDX-License-Identifier: GPL-2.0-only
#include "trace/table-groups.h"

#include "event/evsel.h"

static int compare_keys(const struct worded_row *left, const struct worded_row *right)
{
	const struct evsel *event = left->aggregate->event, *other = right->aggregate->event;
	int order = compare(left->unread, right->unread);

	if (!order && event != other)
		order = strverscmp(event->name, other->name) ?: compare(event->index, other->index);
	for (size_t i = 0; !order && i < left->keys.nr; i++)
		order = strverscmp(left->keys.v[i], right->keys.v[i]);
	if (!order && left->stack)
		order = strcmp(left->stack, right->stack);
	return order ?: compare(left->quoted, right->quoted) ?: compare(left->cut, right->cut);
}

static bool is_negative(const struct aggregate_row *row)
{
	return row->bucket > AGGREGATE_LAST_POSITIVE;
}

/* The number of bits of its values, with their sign. */
static int signed_bucket(const struct aggregate_row *row)
{
	return is_negative(row) ? AGGREGATE_LAST_POSITIVE - (int)row->bucket : (int)row->bucket;
}

/* Those without a value come last. */
static int compare_values(const struct aggregate_row *left, const struct aggregate_row *right)
{
	int order = compare(left->no_value, right->no_value);

	order = order ?: compare(signed_bucket(left), signed_bucket(right));
	return order ?: compare(left->steps, right->steps);
}

static int compare_rows(const void *a, const void *b)
{
	const struct worded_row *left = a, *right = b;

	return compare_keys(left, right) ?: compare_values(left->row, right->row);
}

/* The rows of one bucket and step, as one. */
struct merged_bucket {
	int signed_bucket;
	u64 count, least, most, parts[AGGREGATE_NR_PARTS];
};

/* Returns the first row of the next bucket. */
static const struct worded_row *merge_bucket(const struct worded_row *first,
					     const struct worded_row *end,
					     struct merged_bucket *bucket)
{
	const struct worded_row *at = first;

	*bucket = (struct merged_bucket){ .signed_bucket = signed_bucket(first->row),
					  .least = UINT64_MAX };
	for (; at < end && !compare_values(first->row, at->row); at++) {
		bucket->count += at->row->count;
		bucket->least = min(bucket->least, at->row->least);
		bucket->most = max(bucket->most, at->row->most);
		for (int i = 0; i < AGGREGATE_NR_PARTS; i++)
			bucket->parts[i] += at->row->parts[i];
	}
	return at;
}

static u64 clamp_to(const struct merged_bucket *bucket, u64 magnitude)
{
	return magnitude < bucket->least ? bucket->least : min(magnitude, bucket->most);
}

/* The RANK-th least magnitude, from 1. The first and the last are known exactly. */
static u64 magnitude_at(const struct merged_bucket *bucket, u64 rank)
{
	int nr_bits = abs(bucket->signed_bucket), part = 0;
	int shift = max(nr_bits - (AGGREGATE_PART_BITS + 1), 0);
	u64 low, high;

	if (rank == 1 || rank == bucket->count)
		return rank == 1 ? bucket->least : bucket->most;
	while (rank > bucket->parts[part])
		rank -= bucket->parts[part++];
	low = (u64)(nr_bits > AGGREGATE_PART_BITS ? AGGREGATE_NR_PARTS + part : part) << shift;
	high = low + ((1ULL << shift) - 1);
	/* While the programs run, a copy of a row can have a hit that its extremes lack. */
	if (bucket->least <= bucket->most) {
		low = clamp_to(bucket, low);
		high = clamp_to(bucket, high);
	}
	return low + (high - low) / 2;
}

/* A percentile is the least value that so many of the values do not exceed. */
static void find_stats(struct table_group *group)
{
	static const unsigned int percents[NR_STATS] = { 0, 50, 90, 99, 100 };
	const struct worded_row *next = group->rows, *end = next + group->nr_rows;
	struct merged_bucket bucket = { 0 };
	u64 nr_below = 0;

	for (int i = 0; i < NR_STATS; i++) {
		u64 rank = DIV_ROUND_UP((unsigned __int128)group->count * percents[i], 100) ?: 1;

		while (rank > nr_below + bucket.count) {
			nr_below += bucket.count;
			next = merge_bucket(next, end, &bucket);
		}
		rank -= nr_below;
		group->stats[i] =
			bucket.signed_bucket < 0 ?
				-(__int128)magnitude_at(&bucket, bucket.count + 1 - rank) :
				(__int128)magnitude_at(&bucket, rank);
	}
}

static void weigh(struct table_group *group, enum aggregate_kind kind)
{
	if (kind != AGGREGATE_STATS) {
		group->weight = kind == AGGREGATE_SUM ? group->sum : group->count;
	} else if (group->count) {
		find_stats(group);
		group->weight = group->stats[STAT_P99];
	} else {
		group->weight = (__int128)INT64_MIN - 1;
	}
}

static int compare_groups(const void *a, const void *b)
{
	const struct table_group *left = a, *right = b;
	int order = compare(right->weight, left->weight);

	order = order ?: compare(right->stats[STAT_MAX], left->stats[STAT_MAX]);
	return order ?: compare_keys(left->rows, right->rows);
}

void table_groups__make(struct table_groups *groups, struct worded_rows *rows,
			enum aggregate_kind kind)
{
	struct table_group *group = NULL;

	array__sort(rows, compare_rows);
	array__for_each(worded, rows) {
		const struct aggregate_row *row = worded->row;

		if (!group || compare_keys(group->rows, worded) != 0) {
			group = array__push(groups);
			group->rows = worded;
		}
		group->nr_rows++;
		group->is_doubtful |= row->is_doubtful;
		*(row->no_value ? &group->nr_unread : &group->count) += row->count;
		group->sum += row->sum;
	}
	array__for_each(made, groups)
		weigh(made, kind);
	array__sort(groups, compare_groups);
}
