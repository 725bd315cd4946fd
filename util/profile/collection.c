// SPDX-License-Identifier: GPL-2.0-only
#include "profile/collection.h"

/* A PID has 22 bits and a user address, unless a process asks for more, 47. */
#define PID_SHIFT 40

struct label {
	u64 frame; /* 0 once it is named */
	pid_t pid;
	u32 named;
};

void collection__init(struct collection *collection, struct namer *namer)
{
	*collection = (struct collection){ .namer = namer, .named = report__new() };
	tree__init(&collection->tree);
	array__push(&collection->labels);
}

void collection__release(struct collection *collection)
{
	tree__release(&collection->tree);
	report__delete(take_ptr(collection->named));
	array__release(&collection->labels);
	id_map__release(&collection->by_frame);
	id_map__release(&collection->by_named);
}

static u32 add_label(struct collection *collection, struct label label)
{
	array__add(&collection->labels, label);
	return collection->labels.nr - 1;
}

static u32 label_of_named(struct collection *collection, u32 named)
{
	u32 *label = id_map__slot(&collection->by_named, named);

	if (!*label)
		*label = add_label(collection, (struct label){ .named = named });
	return *label;
}

static u32 label_of_text(struct collection *collection, const char *text)
{
	const struct report_frame frame = { .name = (char *)text };

	return label_of_named(collection, report__frame(collection->named, &frame));
}

static u32 label_of_address(struct collection *collection, u64 addr, pid_t pid)
{
	/* The two overlap in the key, so another pair may have taken it. */
	for (u64 key = addr ^ (u64)pid << PID_SHIFT;; key++) {
		u32 *label = id_map__slot(&collection->by_frame, key & (FRAME_IN_FILE - 1));

		if (!*label)
			*label = add_label(collection, (struct label){ addr, pid, 0 });
		if (collection->labels.v[*label].frame == addr &&
		    collection->labels.v[*label].pid == pid)
			return *label;
	}
}

static u32 label_of_frame(struct collection *collection, u64 frame, pid_t pid)
{
	__autoarray struct frame_list named = { 0 };
	u32 *label;

	if (!frame)
		return label_of_text(collection, UNKNOWN_NAME);
	if (frame < FRAME_IN_FILE)
		return label_of_address(collection, frame, pid);
	label = id_map__slot(&collection->by_frame, frame);
	if (*label)
		return *label;
	if (frame__is_kernel(frame) || collection->namer->with_inlines)
		return *label = add_label(collection, (struct label){ .frame = frame });
	namer__name(collection->namer, frame, pid, collection->named, &named);
	return *label = label_of_named(collection, named.v[0]);
}

u32 collection__add(struct collection *collection, const struct stack_record *record)
{
	const __u64 *frames = (const __u64 *)(record + 1);
	char comm[sizeof(record->comm) + 1] = "";
	struct tree *tree = &collection->tree;
	u32 node;

	memcpy(comm, record->comm, sizeof(record->comm));
	node = tree__child(tree, TREE_ROOT, label_of_text(collection, comm));
	if (record->flags & STACK_CUT)
		node = tree__child(tree, node, label_of_text(collection, TRUNCATED_NAME));
	if (record->flags & STACK_HAS_ADDRESSES)
		namer__note_jit(collection->namer, (pid_t)record->pid, (pid_t)record->inner_pid);
	for (size_t i = record->nr_kernel + record->nr_user; i--;) {
		u64 frame = frames[i];

		/* After the first, the kernel's frames are return addresses. */
		if (i < record->nr_kernel)
			frame = frame__is_kernel(frame) ? frame - (i > 0) : 0;
		if (i + 1 == STACK_MAX_KERNEL_FRAMES && i < record->nr_kernel)
			node = tree__child(tree, node, label_of_text(collection, TRUNCATED_NAME));
		node = tree__child(tree, node,
				   label_of_frame(collection, frame, (pid_t)record->pid));
	}
	return node;
}

static u32 copy_frame(struct report *to, const struct report *from, u32 index)
{
	struct report_frame frame = from->frames.v[index];

	frame.module = report__module(to, &from->modules.v[frame.module]);
	return report__frame(to, &frame);
}

u32 collection__copy(struct collection *collection, const struct collection *other, u32 node)
{
	__autoarray struct frame_list path = { 0 };

	for (; node != TREE_ROOT; node = other->tree.nodes.v[node].parent)
		array__add(&path, other->tree.nodes.v[node].label);
	while (path.nr) {
		const struct label *old = &other->labels.v[path.v[--path.nr]];
		u32 label = old->frame ? label_of_frame(collection, old->frame, old->pid) :
					 label_of_named(collection,
							copy_frame(collection->named, other->named,
								   old->named));

		node = tree__child(&collection->tree, node, label);
	}
	return node;
}

void collection__mark_binaries(const struct collection *collection)
{
	struct binaries *binaries = collection->namer->binaries;

	array__for_each(label, &collection->labels) {
		u32 number = frame__file(label->frame);
		struct mapped_file *binary = NULL;

		if (frame__is_in_file(label->frame))
			HASH_FIND(by_number, binaries->by_number, &number, sizeof(number), binary);
		if (binary)
			binary->is_mapped = true;
	}
}

struct frame_run {
	u32 first, end;
};

void collection__report(const struct collection *collection, struct report *report)
{
	const struct tree *tree = &collection->tree;
	__autofree struct frame_run *runs = xcalloc(collection->labels.nr, sizeof(*runs));
	__autofree u32 *nodes = xcalloc(tree->nodes.nr, sizeof(*nodes));
	__autofree u64 *totals = tree__totals(tree);
	__autoarray struct frame_list frames = { 0 };

	for (size_t i = 1; i < tree->nodes.nr; i++) {
		const struct tree_node *node = &tree->nodes.v[i];
		const struct label *label = &collection->labels.v[node->label];
		struct frame_run *run = &runs[node->label];

		if (!totals[i])
			continue;
		if (!run->end) {
			run->first = frames.nr;
			if (label->frame)
				namer__name(collection->namer, label->frame, label->pid, report,
					    &frames);
			else
				array__add(&frames,
					   copy_frame(report, collection->named, label->named));
			run->end = frames.nr;
		}
		nodes[i] = nodes[node->parent];
		for (u32 at = run->first; at < run->end; at++)
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a run has frames */
			nodes[i] = tree__child(&report->tree, nodes[i], frames.v[at]);
		report->tree.nodes.v[nodes[i]].self += node->self;
	}
}
