/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_UNWIND_TABLE_H
#define PERF_BPF_BPF_SKEL_UNWIND_TABLE_H

/*
 * Unwind tables, as BPF and user space share them.
 *
 * A table maps offsets in a file to rules. It is a B-tree of nodes of one size, so that the tables
 * of all files fit in one BPF map that grows and shrinks with them.
 */

#include "arch/unwind.h"

/* With the map's own header, a node just fits a 2 kB allocation. */
#define UNWIND_NODE_ROWS 160
#define UNWIND_MAX_DEPTH 4
#define UNWIND_NO_ROW 0xffffffffU

struct unwind_node {
	__u32 start[UNWIND_NODE_ROWS]; /* ascending; UNWIND_NO_ROW after the last */
	/* Above the leaves, only `offset` counts: it is the number of a child. */
	struct unwind_rule rule[UNWIND_NODE_ROWS];
};

/* The last row that starts at or before FILE_OFF. */
UNWIND_INLINE __u64 unwind_node__search(const struct unwind_node *node, __u32 file_off)
{
	__u64 row = 0;

	/* No branches: the verifier then has one path to check, and sees that ROW is in bounds. */
	for (__u64 left = UNWIND_NODE_ROWS; left > 1; left -= left / 2) {
		__u64 is_before = (__u64)node->start[row + left / 2] - file_off - 1;

		is_before >>= 63;
		__asm__("" : "+r"(is_before));
		row += is_before * (left / 2);
	}
	return row;
}

#endif
