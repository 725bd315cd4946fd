/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H
#define PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H

/* The map in which one hook's hits are counted: its code, and how to read it. */

#include "loader/codegen/bundle.h"
#include "loader/query/expr-code.h"
#include "loader/shared/aggregate.h"

struct aggregate_map {
	enum aggregate_kind kind;
	bool by_stack;
	/* These are bound, and owned. */
	struct expr *value; /* NULL for a count */
	ARRAY(struct expr *) keys;
	u32 text_size, key_size;
	int fd; /* or -1 */
};

/* Sets the sizes, once the keys are bound. */
void aggregate_map__lay_out(struct aggregate_map *table);
struct error *aggregate_map__create(struct aggregate_map *table);
void aggregate_map__release(struct aggregate_map *table);
/* If so, the sites of each bundle must differ in their low bits: see BUNDLE_DISTINCT. */
bool aggregate_map__is_by_function(const struct aggregate_map *table);

/* Counts the hit. */
void emit_table_update(struct insns *code, const struct aggregate_map *table,
		       const struct query_env *env);

/* PROBE may be NULL; then NAME stands for the function. */
void aggregate_map__read(const struct aggregate_map *table, const struct probe_event *probe,
			 const struct bundles *bundles, const char *name,
			 struct aggregate *aggregate);

#endif
