// SPDX-License-Identifier: GPL-2.0-only
#include "profile/collection.h"

/* What one collected frame became: a function and those inlined in it, as a range of a list. */
struct frame_run {
	u32 first, end;
};

struct collected_frame {
	struct frame frame; /* zero once it is named */
	pid_t pid;
	u32 named;
	struct frame_run early; /* in `early_names`, if it was asked for before the end */
};

void collection__init(struct collection *collection, const struct namer *namer)
{
	*collection = (struct collection){ .namer = namer, .named = report__new() };
	tree__init(&collection->tree);
	/* An id_map cannot hold the index 0. */
	array__push(&collection->frames);
}

void collection__release(struct collection *collection)
{
	tree__release(&collection->tree);
	report__delete(take_ptr(collection->named));
	array__release(&collection->frames);
	array__release(&collection->unpacked);
	array__release(&collection->early_names);
	id_map__release(&collection->by_word);
	id_map__release(&collection->by_process);
	id_map__release(&collection->by_name);
}

static u32 add_item(struct collection *collection, struct collected_frame frame)
{
	array__add(&collection->frames, frame);
	return collection->frames.nr - 1;
}

static u32 item_of_named(struct collection *collection, u32 named)
{
	u32 *item = id_map__slot(&collection->by_name, named);

	if (!*item)
		*item = add_item(collection, (struct collected_frame){ .named = named });
	return *item;
}

static u32 item_of_text(struct collection *collection, const char *text)
{
	const struct report_frame frame = { .name = (char *)text };

	return item_of_named(collection, report__frame(collection->named, &frame));
}

/* The key is only a hash of the frame and the PID. If it is another frame's, try the next one. */
static u32 item_in_process(struct collection *collection, struct frame frame, pid_t pid)
{
	for (u64 key = frame.word ^ (frame.detail + pid) * 0x9e3779b97f4a7c15ULL;; key++) {
		u32 *item = id_map__slot(&collection->by_process, key);
		const struct collected_frame *found;

		if (!*item)
			*item = add_item(collection,
					 (struct collected_frame){ .frame = frame, .pid = pid });
		found = &collection->frames.v[*item];
		if (!memcmp(&found->frame, &frame, sizeof(frame)) && found->pid == pid)
			return *item;
	}
}

static bool is_of_process(struct frame frame)
{
	return frame.word &&
	       (frame__kind(frame) == FRAME_ADDRESS || frame__kind(frame) == FRAME_RUNTIME);
}

static u32 item_of_frame(struct collection *collection, struct frame frame, pid_t pid)
{
	__autoarray struct frame_list named = { 0 };
	u32 *item;

	if (!frame.word)
		return item_of_text(collection, UNKNOWN_NAME);
	if (is_of_process(frame))
		return item_in_process(collection, frame, pid);
	item = id_map__slot(&collection->by_word, frame.word);
	if (*item)
		return *item;
	if (frame__kind(frame) == FRAME_KERNEL || collection->namer->with_inlines)
		return *item = add_item(collection, (struct collected_frame){ .frame = frame });
	namer__name(collection->namer, frame, pid, collection->named, &named);
	return *item = item_of_named(collection, named.v[0]);
}

static u32 add_user_frames(struct collection *collection, const struct stack_record *record,
			   u32 node)
{
	const __u64 *words = stack_record__words(record) + record->nr_kernel;
	pid_t pid = (pid_t)record->pid;
	struct frame frame;

	if (record->flags & STACK_CUT)
		node = tree__child(&collection->tree, node,
				   item_of_text(collection, TRUNCATED_NAME));
	for (size_t i = 0; i < record->nr_user; i += frame__nr_words(frame)) {
		frame = frame__unpack(words + i, record->nr_user - i);
		array__add(&collection->unpacked, frame);
	}
	while (collection->unpacked.nr) {
		frame = collection->unpacked.v[--collection->unpacked.nr];
		if (is_of_process(frame))
			runtimes__attach(&collection->namer->machine->runtimes, frame, pid,
					 (pid_t)record->inner_pid);
		node = tree__child(&collection->tree, node, item_of_frame(collection, frame, pid));
	}
	return node;
}

static u32 add_kernel_frames(struct collection *collection, const struct stack_record *record,
			     u32 node)
{
	const __u64 *addrs = stack_record__words(record);

	if (record->nr_kernel >= STACK_MAX_KERNEL_FRAMES)
		node = tree__child(&collection->tree, node,
				   item_of_text(collection, TRUNCATED_NAME));
	for (size_t i = record->nr_kernel; i--;) {
		bool is_sound = frame__kind(frame__at(addrs[i])) == FRAME_KERNEL;
		/* After the first, they are return addresses. */
		struct frame frame = frame__at(is_sound ? addrs[i] - (i > 0) : 0);

		node = tree__child(&collection->tree, node, item_of_frame(collection, frame, 0));
	}
	return node;
}

u32 collection__add(struct collection *collection, const struct stack_record *record)
{
	u32 top = tree__child(&collection->tree, TREE_ROOT,
			      report__stack_labels(collection->named, &record->labels));

	return add_kernel_frames(collection, record, add_user_frames(collection, record, top));
}

/* Lists the items of NODE's stack, from the leaf. Returns its set of labels. */
static u32 list_items(const struct tree *tree, u32 node, struct frame_list *items)
{
	const struct tree_node *at = &tree->nodes.v[node];

	for (; at->parent != TREE_ROOT; at = &tree->nodes.v[at->parent])
		array__add(items, at->item);
	return at->item;
}

u32 collection__add_fields(struct collection *collection, u32 node, const char *const *values,
			   size_t nr)
{
	__autoarray struct frame_list path = { 0 };
	struct report_labels labels =
		collection->named->label_sets.v[list_items(&collection->tree, node, &path)];

	memcpy(labels.values + NR_STACK_LABELS, values, nr * sizeof(*values));
	node = tree__child(&collection->tree, TREE_ROOT,
			   report__labels(collection->named, &labels));
	while (path.nr)
		node = tree__child(&collection->tree, node, path.v[--path.nr]);
	return node;
}

u32 collection__copy(struct collection *collection, const struct collection *other, u32 node)
{
	__autoarray struct frame_list path = { 0 };
	u32 labels = list_items(&other->tree, node, &path);

	node = tree__child(&collection->tree, TREE_ROOT,
			   report__labels(collection->named, &other->named->label_sets.v[labels]));
	while (path.nr) {
		const struct collected_frame *old = &other->frames.v[path.v[--path.nr]];
		u32 item;

		if (old->frame.word)
			item = item_of_frame(collection, old->frame, old->pid);
		else
			item = item_of_named(
				collection,
				report__copy_frame(collection->named, other->named, old->named));
		node = tree__child(&collection->tree, node, item);
	}
	return node;
}

void collection__mark_files(const struct collection *collection)
{
	array__for_each(collected, &collection->frames) {
		if (frame__kind(collected->frame) == FRAME_FILE)
			mapped_files__mark(&collection->namer->machine->files,
					   frame__file(collected->frame));
	}
}

static struct frame_run name_item(const struct collection *collection, u32 item,
				  struct report *report, struct frame_list *frames)
{
	const struct collected_frame *collected = &collection->frames.v[item];
	u32 first = frames->nr;

	if (collected->frame.word)
		namer__name(collection->namer, collected->frame, collected->pid, report, frames);
	else
		array__add(frames, report__copy_frame(report, collection->named, collected->named));
	return (struct frame_run){ first, frames->nr };
}

static struct frame_run name_early(struct collection *collection, u32 item)
{
	struct collected_frame *collected = &collection->frames.v[item];

	if (!collected->early.end) {
		collected->early =
			name_item(collection, item, collection->named, &collection->early_names);
		collection->has_read_runtimes |= is_of_process(collected->frame);
	}
	return collected->early;
}

void collection__name(struct collection *collection, u32 node, struct frame_list *frames)
{
	__autoarray struct frame_list path = { 0 };

	list_items(&collection->tree, node, &path);
	array__for_each(item, &path) {
		struct frame_run run;

		if (!collection->frames.v[*item].frame.word) {
			array__add(frames, collection->frames.v[*item].named);
			continue;
		}
		for (run = name_early(collection, *item); run.end > run.first; run.end--)
			array__add(frames, collection->early_names.v[run.end - 1]);
	}
}

/* That lets go of the processes that have gone, so all their frames are named first. */
void collection__refresh_runtimes(struct collection *collection)
{
	if (!collection->has_read_runtimes)
		return;
	for (u32 item = 0; item < collection->frames.nr; item++) {
		if (is_of_process(collection->frames.v[item].frame))
			name_early(collection, item);
	}
	runtimes__refresh(&collection->namer->machine->runtimes);
	collection->has_read_runtimes = false;
}

static void add_stacks(const struct collection *collection, struct report *report)
{
	const struct tree *tree = &collection->tree;
	__autofree struct frame_run *runs = xcalloc(collection->frames.nr, sizeof(*runs));
	__autofree u32 *nodes = xcalloc(tree->nodes.nr, sizeof(*nodes));
	__autofree u64 *totals = tree__totals(tree);
	__autoarray struct frame_list frames = { 0 };

	for (size_t i = 1; i < tree->nodes.nr; i++) {
		const struct tree_node *node = &tree->nodes.v[i];
		struct frame_run run = { 0 };

		if (!totals[i])
			continue;
		nodes[i] = nodes[node->parent];
		if (node->parent == TREE_ROOT)
			nodes[i] = tree__child(
				&report->tree, TREE_ROOT,
				report__labels(report,
					       &collection->named->label_sets.v[node->item]));
		else if (runs[node->item].end)
			run = runs[node->item];
		else
			run = runs[node->item] = name_item(collection, node->item, report, &frames);
		for (u32 at = run.first; at < run.end; at++)
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a run has frames */
			nodes[i] = tree__child(&report->tree, nodes[i], frames.v[at]);
		report->tree.nodes.v[nodes[i]].self += node->self;
	}
}

void collection__report(struct collection *collection, struct report *report)
{
	/* The two trees exist side by side, so each gives up its hash tables first. */
	tree__shrink(&collection->tree);
	id_map__release(&collection->by_word);
	id_map__release(&collection->by_process);
	add_stacks(collection, report);
	tree__shrink(&report->tree);
}
