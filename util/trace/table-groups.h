/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TABLE_GROUPS_H
#define PERF_BPF_TRACE_TABLE_GROUPS_H

/* The numbers of a table: the kernel's rows, added up for each set of keys, and put in order. */

#include "trace/table-keys.h"

enum statistic {
	STAT_MIN,
	STAT_P50,
	STAT_P90,
	STAT_P99,
	STAT_MAX,
	NR_STATS,
};

/* The rows of one event that have the same keys, from the least values up. */
struct table_group {
	const struct worded_row *rows;
	size_t nr_rows;
	u64 count, nr_unread; /* with and without a value */
	__int128 sum;
	__int128 stats[NR_STATS]; /* for AGGREGATE_STATS, unless the count is 0 */
	__int128 weight;          /* what the table is ordered by */
	bool is_doubtful;
};

DEFINE_ARRAY(table_groups, struct table_group);

/* Sorts ROWS, from which the groups then borrow. The heaviest group comes first. */
void table_groups__make(struct table_groups *groups, struct worded_rows *rows,
			enum aggregate_kind kind);

#endif
