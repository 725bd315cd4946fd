// SPDX-License-Identifier: GPL-2.0-only
#include "report/tree.h"

void tree__init(struct tree *tree)
{
	*tree = (struct tree){ 0 };
	array__push(&tree->nodes);
}

void tree__release(struct tree *tree)
{
	array__release(&tree->nodes);
	id_map__release(&tree->children);
}

u32 tree__child(struct tree *tree, u32 parent, u32 label)
{
	u32 *child = id_map__slot(&tree->children, (u64)parent << 32 | label);

	if (!*child) {
		*child = tree->nodes.nr;
		array__add(&tree->nodes, (struct tree_node){ parent, label, 0 });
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
