/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_TABLE_H
#define PERF_BPF_UNWIND_TABLE_H

/* The unwind table of one ELF file. */

#include <libelf.h>

#include "base/array.h"
#include "bpf_skel/unwind-table.h"
#include "symbol/function-bounds.h"

/* A zeroed one has no rules. */
struct unwind_table {
	ARRAY(struct unwind_node) nodes; /* the leaves first, and the root last */
	size_t nr_leaves;
	unsigned int depth;
	struct function_bounds bounds;
};

/*
 * Reads .eh_frame, and .debug_frame for what that leaves out. DEBUG is a separate debug file, or
 * NULL. A file that is for another architecture gives a table with no rules.
 */
void unwind_table__build(struct unwind_table *table, Elf *elf, Elf *debug);
void unwind_table__release(struct unwind_table *table);
struct unwind_rule unwind_table__find(const struct unwind_table *table, u32 file_off);

#endif
