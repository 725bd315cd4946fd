/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H
#define PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H

/* One hook's table: where its fields are in the key of a row, and how to read that. */

#include "kernel/procfs.h"
#include "loader/codegen/bundle.h"
#include "loader/query/subject.h"
#include "loader/query/table-store.h"

/*
 * A site is known by its bundle, and by its address in the kernel or else by its place in a page,
 * which ASLR does not change. The bits of a kernel address from this one up are all set.
 */
#define TABLE_KERNEL_BUNDLE_SHIFT 48
#define TABLE_PAGE_BITS 0xfff

struct table_key {
	bool is_function; /* of the site; then it has no value */
	struct query_value value;
	u32 offset, size; /* in the key of a row */
	/* For a string, the most that is copied. The size of a counted copy follows, as a u16. */
	u32 room;
};

/* Whose user addresses a key has. The name tells the programs that one process runs apart. */
struct key_process {
	u64 pid;
	char comm[TASK_COMM_LEN];
};

struct aggregate_map {
	enum aggregate_kind kind;
	bool by_stack;
	struct query_value value; /* unless it is a count */
	ARRAY(struct table_key) keys;

	/* Of a word with the number of steps, and of a struct key_process; 0 if there is none. */
	u32 steps_offset, process_offset;
	u32 stack_offset; /* of the stack's ID, likewise */
	u32 key_size;

	struct table_store *store; /* borrowed */
	u32 id;                    /* in that */
};

/* Sets the offsets and sizes, once the keys are bound. */
void aggregate_map__lay_out(struct aggregate_map *table, const struct aggregate_opts *opts);
void aggregate_map__release(struct aggregate_map *table);
/* If so, the sites of each bundle must differ in their low bits: see BUNDLE_DISTINCT. */
bool aggregate_map__is_by_function(const struct aggregate_map *table);

static inline bool aggregate_map__is_signed(const struct aggregate_map *table)
{
	return table->value.arg.type.kind == VALUE_SIGNED;
}

/* Adds the rows of one table to an aggregate, which then borrows from it and its probe. */
struct row_reader {
	const struct aggregate_map *table;
	const struct probe_event *probe;
	const struct bundles *bundles;
	const char *tracepoint; /* its name, which stands for the function; or NULL */
	struct aggregate *aggregate;

	struct strlist doubtful; /* sorted */
};

/* The members before `doubtful` have been set. */
void row_reader__begin(struct row_reader *reader);
void row_reader__add(const struct row_reader *reader, const struct key_head *key,
		     const struct cell *cell, u64 count);
/* Adds the row that the programs would make of one hit. VALUE is NULL if it could not be read. */
struct aggregate_row *row_reader__add_hit(const struct row_reader *reader,
					  const struct aggregate_key *keys, const u64 *value);
void row_reader__release(struct row_reader *reader);

#endif
