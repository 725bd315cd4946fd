// SPDX-License-Identifier: GPL-2.0-only
#include "report/tree.h"

void tree__init(struct tree *tree)
{
	*tree = (struct tree){ 0 };
	array__push(&tree->nodes);
}

void tree__shrink(struct tree *tree)
{
	free(take_ptr(tree->slots));
	tree->nr_slots = 0;
}

void tree__release(struct tree *tree)
{
	array__release(&tree->nodes);
	tree__shrink(tree);
}

static u32 *find_slot(const struct tree *tree, u32 parent, u32 item)
{
	u64 hash = (parent * 0xc2b2ae3d27d4eb4fULL + item) * 0x9e3779b97f4a7c15ULL;

	for (size_t at = hash >> 32;; at++) {
		u32 *slot = &tree->slots[at & (tree->nr_slots - 1)];
		const struct tree_node *node = &tree->nodes.v[*slot];

		if (!*slot || (node->parent == parent && node->item == item))
			return slot;
	}
}

static void grow(struct tree *tree)
{
	tree__shrink(tree);
	for (tree->nr_slots = 256; tree->nr_slots / 3 * 2 <= tree->nodes.nr;)
		tree->nr_slots *= 2;
	tree->slots = xcalloc(tree->nr_slots, sizeof(*tree->slots));
	for (size_t i = 1; i < tree->nodes.nr; i++)
		*find_slot(tree, tree->nodes.v[i].parent, tree->nodes.v[i].item) = i;
}

u32 tree__child(struct tree *tree, u32 parent, u32 item)
{
	u32 *child;

	if (tree->nr_slots / 3 * 2 <= tree->nodes.nr)
		grow(tree);
	child = find_slot(tree, parent, item);
	if (!*child) {
		*child = tree->nodes.nr;
		array__add(&tree->nodes, (struct tree_node){ parent, item, 0 });
	}
	return *child;
}

u64 *tree__totals(const struct tree *tree)
{
	u64 *totals = xcalloc(tree->nodes.nr, sizeof(*totals));

	for (size_t i = tree->nodes.nr; i--;) {
		totals[i] += tree->nodes.v[i].self;
		if (i != TREE_ROOT)
			totals[tree->nodes.v[i].parent] += totals[i];
	}
	return totals;
}
