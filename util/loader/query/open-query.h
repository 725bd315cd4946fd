/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_OPEN_QUERY_H
#define PERF_BPF_LOADER_QUERY_OPEN_QUERY_H

/*
 * A query under --outstanding. Its filter, keys and value are compiled for the end as always, but
 * may use only what the start has kept, and the duration. The end's own program leaves them alone.
 * They go into a reader: a program that is attached to nothing, and that we run on a copy of each
 * open span's record, with its age as the duration.
 */

#include "loader/query/aggregate-map.h"
#include "loader/query/filter-code.h"
#include "loader/shared/open-span.h"

struct open_query {
	enum span_kind kind;
	/* Those of enum open_value, and for lines the fields. One without a text is left out. */
	ARRAY(struct query_value) values;

	/* These are set with the event. A table's keys and value are the last outputs. */
	ARRAY(struct reader_output) outputs;
	u32 record_offset; /* in the reader's memory */

	int prog_fd, map_fd; /* or -1 */
	char *memory;        /* the map's, or NULL */
	size_t memory_size;
};

/* FIELDS are the expressions that a line shows. TABLE is bound already. */
struct error *open_query__bind(const struct query_subject *subject, enum span_kind kind,
			       const struct strlist *fields, const struct aggregate_map *table,
			       struct open_query **query);
void open_query__delete(struct open_query *query);
/* Whether a field of its lines has addresses to name. */
bool open_query__has_symbols(const struct open_query *query);

/* Fails if FILTER, which may be NULL, or TABLE needs anything of the end. */
struct error *open_query__set_event(struct open_query *query, const struct filter *filter,
				    const struct aggregate_map *table,
				    const struct probe_event *event);
/* END is the wrapping of the end's own program, and STORE has the records. */
struct error *open_query__load(struct open_query *query, const struct wrapping *end,
			       const struct span_store *store, const struct filter *filter,
			       const struct glob_maps *globs);
/* Adds those that had started by NOW_NS. Sets *NR_OPEN to their number before the filter. */
struct error *open_query__read(const struct open_query *query, const struct span_store *store,
			       u64 now_ns, struct open_spans *spans, u64 *nr_open);

#endif
