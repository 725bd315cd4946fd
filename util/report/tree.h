/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_REPORT_TREE_H
#define PERF_BPF_REPORT_TREE_H

/* Stacks that share their roots. What an item stands for is up to the owner. */

#include "base/array.h"

#define TREE_ROOT 0

struct tree_node {
	u32 parent, item;
	u64 self; /* the weight of the stacks that end here */
};

struct tree {
	ARRAY(struct tree_node) nodes; /* a parent comes before its children */
	u32 *slots; /* a hash set of all nodes but the root, by parent and item */
	size_t nr_slots;
};

void tree__init(struct tree *tree);
void tree__release(struct tree *tree);
/* Finds the child, or adds it. */
u32 tree__child(struct tree *tree, u32 parent, u32 item);
/* Frees the memory that finding children takes, until it is needed again. */
void tree__shrink(struct tree *tree);
/* For each node, the weight of the stacks that pass through it. The caller frees the result. */
u64 *tree__totals(const struct tree *tree);

#endif
