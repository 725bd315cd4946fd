/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H
#define PERF_BPF_LOADER_QUERY_AGGREGATE_MAP_H

/* The map in which one hook's hits are counted: its code, and how to read it. */

#include "loader/codegen/bundle.h"
#include "loader/codegen/fetch-code.h"
#include "loader/query/field.h"
#include "loader/shared/aggregate.h"
#include "loader/shared/state.h"

struct aggregate_map {
	enum aggregate_kind kind;
	struct field value;
	ARRAY(struct field) keys;
	u32 text_size, key_size;
	int fd; /* or -1 */
	bool by_stack;
	int weights_fd; /* borrowed: see bpf_loader__weights_fd() */
};

struct error *aggregate_map__create(struct aggregate_map *table);
void aggregate_map__release(struct aggregate_map *table);
bool aggregate_map__is_by_function(const struct aggregate_map *table);

struct table_env {
	const struct by_name *by_name;
	const struct fetch_env *fetch; /* its probe is NULL for a tracepoint */
	u32 bundle;                    /* its index; all have BUNDLE_DISTINCT */
	const struct state *state;
	u32 counters;
};

/* Counts the hit. */
void emit_table_update(struct insns *code, const struct aggregate_map *table,
		       const struct table_env *env);
/* PROBE may be NULL; then NAME stands for the function. */
void aggregate_map__read(const struct aggregate_map *table, const struct probe_event *probe,
			 const struct bundles *bundles, const char *name,
			 struct aggregate *aggregate);

#endif
