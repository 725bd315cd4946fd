/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_TABLE_CODE_H
#define PERF_BPF_LOADER_QUERY_TABLE_CODE_H

/* The part of an epilogue that counts a hit in a table. */

#include "loader/codegen/wrapping.h"
#include "loader/query/aggregate-map.h"

/*
 * The key of a row is made on the stack if that has room, and this then adds to the scratch space
 * of WRAPPING, which is otherwise complete. If not, the key is made in one of the CPU's slots.
 */
void aggregate_map__reserve_stack(const struct aggregate_map *table, struct wrapping *wrapping);
/* Uses all registers but FETCH_CTX. */
void emit_table_update(const struct wrapping *wrapping, struct insns *code,
		       const struct aggregate_map *table);

#endif
