/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H
#define PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H

/* The map in which one hook's hits are counted: its code, and how to read it. */

#include "loader/codegen/wrapping.h"
#include "loader/query/subject.h"
#include "loader/shared/aggregate.h"

struct table_key {
	bool is_function; /* of the site; then it has no value */
	struct query_value value;
	u32 size; /* in the map's key */
};

struct aggregate_map {
	enum aggregate_kind kind;
	bool by_stack;
	struct query_value value; /* unless it is a count */
	ARRAY(struct table_key) keys;
	u32 key_size;
	u32 fetch_stack; /* the row is made below that much of the stack */
	int fd;          /* or -1 */
	int weights_fd;  /* for a sum by stack, and not owned: see bpf_loader__weights_fd() */
};

/* Sets the sizes, once the keys are arguments of EVENT. */
void aggregate_map__lay_out(struct aggregate_map *table, const struct probe_event *event);
u32 aggregate_map__stack_size(const struct aggregate_map *table);
struct error *aggregate_map__create(struct aggregate_map *table);
void aggregate_map__release(struct aggregate_map *table);
/* If so, the sites of each bundle must differ in their low bits: see BUNDLE_DISTINCT. */
bool aggregate_map__is_by_function(const struct aggregate_map *table);

/* Counts the hit. */
void emit_table_update(const struct wrapping *wrapping, struct insns *code,
		       const struct aggregate_map *table);

/* For a tracepoint, NAME stands for the function. */
void aggregate_map__read(const struct aggregate_map *table, const struct probe_event *probe,
			 const struct bundles *bundles, const char *name,
			 struct aggregate *aggregate);

#endif
