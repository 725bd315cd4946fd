/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_TABLE_STORE_H
#define PERF_BPF_LOADER_QUERY_TABLE_STORE_H

/*
 * The map in which hits are counted. All the hooks of one --probe or of one file share it, because
 * a map takes megabytes and a glob can match hundreds of tracepoints.
 *
 * To start an interval afresh, the programs reach the map through a map of maps. Putting an empty
 * one there returns only when every program that was running has ended, so the old one can then be
 * read and emptied with no hit lost or counted twice.
 */

#include "base/error.h"
#include "loader/shared/aggregate.h"

/* A key starts with this. */
struct key_head {
	u32 table;  /* see table_store__add() */
	u16 failed; /* a bit for each field, and then one for the value */
	u16 bucket;
};

struct cell {
	u64 count;
	u64 sum,
		upper_sum; /* that of the upper halves tells how often the sum has wrapped around */
	u64 first_ns;      /* only where there are addresses to name */
};

/* For AGGREGATE_STATS, where `count` stays 0. The extremes are those of the magnitudes. */
struct stats_cell {
	struct cell cell;
	u64 most, not_least; /* with its bits inverted, so that both grow from 0 */
	u64 parts[AGGREGATE_NR_PARTS];
};

struct table_tally {
	u64 nr_hits;
	u64 nr_unread; /* of those, with a key or a value that could not be read */
};

DEFINE_ARRAY(table_tallies, struct table_tally);

struct table_store {
	const struct aggregate_opts *opts;
	u32 key_size, cell_size, nr_rows;
	/*
	 * Unless this is 0, the map is a per-CPU array, which is quicker. It has so many rows for
	 * each table: one for each bucket, and then one for the values that could not be read.
	 */
	u32 rows_per_table;

	/* Each is -1 until it is needed. */
	int fd, spare_fd;
	int switch_fd; /* the map of maps */
	int blank_fd;  /* has a cell of zeros */

	struct table_tallies tallies; /* for each table: the hits that have been cleared */
	bool is_tallied;              /* they have the other hits too */
};

/* OPTS must outlive it. */
struct table_store *table_store__new(const struct aggregate_opts *opts);
void table_store__delete(struct table_store *store);
/* Makes room for one more table, and returns its number. */
u32 table_store__add(struct table_store *store, u32 key_size);
struct error *table_store__create(struct table_store *store);

/* CELL is a struct stats_cell if the kind calls for that. A key can come once for each CPU. */
typedef void table_row_fn(const struct key_head *key, const struct cell *cell, u64 count,
			  void *arg);
/* With CLEARS, which the options must allow, the rows are taken away. */
struct error *table_store__read(struct table_store *store, bool clears, table_row_fn *fn,
				void *arg);
/* Once the programs have stopped: all that TABLE has ever counted. */
struct table_tally table_store__tally(struct table_store *store, u32 table);

#endif
