// SPDX-License-Identifier: GPL-2.0-only
#include "report/outline.h"

#include "base/strbuf.h"

struct pending_row {
	u32 node, depth;
};

static u32 add_name(struct report *names, const char *name)
{
	STRBUF(text);

	for (const char *end; (end = strchr(name, ';')); name = end + 1) {
		strbuf__add(&text, name, end - name);
		strbuf__addstr(&text, "\\x3b");
	}
	strbuf__addstr(&text, name);
	return report__frame(names, &(struct report_frame){ .name = (char *)strbuf__str(&text) });
}

/* Each field of LABELS is a frame above the task's name. Returns the node of the last. */
static u32 add_fields(struct report *names, const struct report *report,
		      const struct report_labels *labels)
{
	u32 node = TREE_ROOT;

	for (size_t i = 0; i < report->fields.nr; i++) {
		const char *value = labels->values[NR_STACK_LABELS + i];
		__autofree char *name =
			value ? xasprintf("%s=%s", report->fields.v[i], value) : NULL;

		if (name)
			node = tree__child(&names->tree, node, add_name(names, name));
	}
	return node;
}

/* In NAMES, the name of a task is a frame like any other. */
static void merge(struct report *names, const struct report *report)
{
	__autofree u32 *of_frames = xcalloc(report->frames.nr + 1, sizeof(u32));
	__autofree u32 *of_labels = xcalloc(report->label_sets.nr + 1, sizeof(u32));
	__autofree u32 *nodes = xcalloc(report->tree.nodes.nr, sizeof(*nodes));
	__autofree u64 *totals = tree__totals(&report->tree);

	for (size_t i = 1; i < report->tree.nodes.nr; i++) {
		const struct tree_node *node = &report->tree.nodes.v[i];
		u32 *name = (node->parent == TREE_ROOT ? of_labels : of_frames) + node->item;
		u32 parent = nodes[node->parent];

		if (!totals[i])
			continue;
		if (!*name)
			*name = 1 + add_name(names, report__node_name(report, node));
		if (node->parent == TREE_ROOT)
			parent = add_fields(names, report, &report->label_sets.v[node->item]);
		nodes[i] = tree__child(&names->tree, parent, *name - 1);
		names->tree.nodes.v[nodes[i]].self += node->self;
	}
}

static int compare_names(const void *a, const void *b, void *arg)
{
	const struct report_frame *frames = arg;

	return strcmp(frames[*(const u32 *)a].name, frames[*(const u32 *)b].name);
}

/* Lists each node's children, by name from last to first. TREE_ROOT ends a list. */
static void link_children(const struct report *names, u32 *first_child, u32 *next)
{
	const struct tree_node *nodes = names->tree.nodes.v;
	size_t nr_names = names->frames.nr;
	__autofree u32 *order = xcalloc(nr_names + 1, sizeof(*order));
	__autofree u32 *first_named = xcalloc(nr_names + 1, sizeof(*first_named));

	for (size_t i = 0; i < nr_names; i++)
		order[i] = i;
	qsort_r(order, nr_names, sizeof(*order), compare_names, names->frames.v);
	/* At first, NEXT links the nodes that share a name. */
	for (size_t i = 1; i < names->tree.nodes.nr; i++) {
		next[i] = first_named[nodes[i].item];
		first_named[nodes[i].item] = i;
	}
	for (size_t i = 0; i < nr_names; i++) {
		for (u32 node = first_named[order[i]], rest; node; node = rest) {
			rest = next[node];
			next[node] = first_child[nodes[node].parent];
			first_child[nodes[node].parent] = node;
		}
	}
}

static void list_rows(struct outline *outline, const struct tree *before)
{
	const struct tree *tree = &outline->names->tree;
	__autofree u32 *next = xcalloc(tree->nodes.nr, sizeof(*next));
	__autofree u32 *first_child = xcalloc(tree->nodes.nr, sizeof(*first_child));
	__autofree u64 *totals = tree__totals(tree), *totals_before = tree__totals(before);
	__autoarray ARRAY(struct pending_row) pending = { 0 };

	link_children(outline->names, first_child, next);
	outline->total = totals[TREE_ROOT];
	outline->total_before = totals_before[TREE_ROOT];
	array__add(&pending, (struct pending_row){ TREE_ROOT, 0 });
	while (pending.nr) {
		struct pending_row at = pending.v[--pending.nr];
		bool was_there = at.node < before->nodes.nr;

		for (u32 child = first_child[at.node]; child; child = next[child])
			array__add(&pending, (struct pending_row){ child, at.depth + 1 });
		if (at.node == TREE_ROOT)
			continue;
		*array__push(&outline->rows) = (struct outline_row){
			.name = tree->nodes.v[at.node].item,
			.depth = at.depth - 1,
			.self = tree->nodes.v[at.node].self,
			.total = totals[at.node],
			.self_before = was_there ? before->nodes.v[at.node].self : 0,
			.total_before = was_there ? totals_before[at.node] : 0,
		};
	}
}

void outline__build(struct outline *outline, const struct report *report,
		    const struct report *before)
{
	struct tree earlier = { 0 }, *tree;

	outline->names = report__new();
	outline->is_diff = before != NULL;
	tree = &outline->names->tree;
	if (before)
		merge(outline->names, before);
	array__for_each(node, &tree->nodes) {
		array__add(&earlier.nodes, *node);
		node->self = 0;
	}
	merge(outline->names, report);
	tree__shrink(tree);
	list_rows(outline, &earlier);
	tree__release(&earlier);
	tree__release(tree);
}

void outline__release(struct outline *outline)
{
	report__delete(take_ptr(outline->names));
	array__release(&outline->rows);
}
