// SPDX-License-Identifier: GPL-2.0-only
#include "report/report.h"

#include <inttypes.h>
#include <uthash.h>

#include "base/strbuf.h"
#include "base/text.h"

struct interned_key {
	UT_hash_handle hh;
	u32 index;
	char bytes[];
};

struct report *report__new(void)
{
	struct report *report = xzalloc(sizeof(*report));

	tree__init(&report->tree);
	report__module(report, &(struct report_module){ .path = "" });
	return report;
}

static void free_keys(struct interned_key **index)
{
	struct interned_key *key = *index, *next;

	HASH_CLEAR(hh, *index);
	for (; key; key = next) {
		next = key->hh.next;
		free(key);
	}
}

void report__delete(struct report *report)
{
	if (!report)
		return;
	free_keys(&report->frame_index);
	free_keys(&report->label_index);
	array__release(&report->label_sets);
	strlist__release(&report->fields);
	array__for_each(module, &report->modules)
		free(module->path);
	array__release(&report->modules);
	array__release(&report->frames);
	tree__release(&report->tree);
	free(report->event);
	free(report);
}

u32 report__module(struct report *report, const struct report_module *module)
{
	struct report_module copy = *module;

	for (size_t i = report->modules.nr; i--;) {
		const struct report_module *known = &report->modules.v[i];

		if (known->kind == module->kind && known->pid == module->pid &&
		    known->inode == module->inode && streq(known->path, module->path) &&
		    !memcmp(known->build_id.bytes, module->build_id.bytes, module->build_id.size))
			return i;
	}
	copy.path = xstrdup(module->path);
	array__add(&report->modules, copy);
	return report->modules.nr - 1;
}

/* Finds BYTES in INDEX, or adds them with the number NEXT. */
static const struct interned_key *intern(struct interned_key **index, const struct strbuf *bytes,
					 u32 next)
{
	struct interned_key *key;

	HASH_FIND(hh, *index, bytes->data, bytes->len, key);
	if (key)
		return key;
	key = xzalloc(sizeof(*key) + bytes->len);
	memcpy(key->bytes, bytes->data, bytes->len);
	key->index = next;
	HASH_ADD_KEYPTR(hh, *index, key->bytes, bytes->len, key);
	return key;
}

/* Appends TEXT and a NUL, and returns where they start. Only NULL leaves an empty string. */
static size_t add_text(struct strbuf *bytes, const char *text)
{
	__autofree char *valid = text ? text__escape(*text ? text : UNKNOWN_NAME) : NULL;
	size_t start = bytes->len;

	strbuf__add(bytes, valid ?: "", strlen(valid ?: "") + 1);
	return start;
}

u32 report__frame(struct report *report, const struct report_frame *frame)
{
	struct report_frame copy = *frame;
	const struct interned_key *key;
	size_t file_at;
	STRBUF(bytes);

	add_text(&bytes, frame->name);
	file_at = add_text(&bytes, frame->file);
	strbuf__add_u32(&bytes, frame->line);
	strbuf__add_u32(&bytes, frame->module << 1 | frame->is_inlined);
	strbuf__add_u64(&bytes, frame->addr);
	key = intern(&report->frame_index, &bytes, report->frames.nr);
	if (key->index == report->frames.nr) {
		copy.name = (char *)key->bytes;
		copy.file = frame->file ? key->bytes + file_at : NULL;
		array__add(&report->frames, copy);
	}
	return key->index;
}

u32 report__copy_frame(struct report *report, const struct report *from, u32 index)
{
	struct report_frame frame = from->frames.v[index];

	frame.module = report__module(report, &from->modules.v[frame.module]);
	return report__frame(report, &frame);
}

u32 report__labels(struct report *report, const struct report_labels *labels)
{
	size_t starts[REPORT_MAX_LABELS];
	const struct interned_key *key;
	struct report_labels *copy;
	STRBUF(bytes);

	for (size_t i = 0; i < REPORT_MAX_LABELS; i++)
		starts[i] = add_text(&bytes, labels->values[i]);
	key = intern(&report->label_index, &bytes, report->label_sets.nr);
	if (key->index < report->label_sets.nr)
		return key->index;
	copy = array__push(&report->label_sets);
	for (size_t i = 0; i < REPORT_MAX_LABELS; i++)
		copy->values[i] = labels->values[i] ? key->bytes + starts[i] : NULL;
	return key->index;
}

#define ADD_TEXT(name, size) array__add(&texts, xstrndup(labels->name, size));
#define ADD_NUMBER(name) array__add(&texts, xasprintf("%" PRIu64, (u64)labels->name));

u32 report__stack_labels(struct report *report, const struct stack_labels *labels)
{
	struct report_labels set = { 0 };
	STRLIST(texts);

	STACK_LABELS(ADD_TEXT, ADD_NUMBER)
	for (size_t i = 0; i < NR_STACK_LABELS; i++)
		set.values[i] = texts.v[i];
	return report__labels(report, &set);
}

#define NAME_OF(name, ...) #name,

const char *stack_label__name(enum stack_label label)
{
	static const char *const names[] = { STACK_LABELS(NAME_OF, NAME_OF) };

	return names[label];
}

u32 report__child(struct report *report, u32 parent, const char *name)
{
	const struct report_labels labels = { .values[LABEL_comm] = name };
	const struct report_frame frame = { .name = (char *)name };

	return tree__child(&report->tree, parent,
			   parent == TREE_ROOT ? report__labels(report, &labels) :
						 report__frame(report, &frame));
}

const char *report__node_name(const struct report *report, const struct tree_node *node)
{
	if (node->parent == TREE_ROOT)
		return report->label_sets.v[node->item].values[LABEL_comm];
	return report->frames.v[node->item].name;
}

u64 report__total(const struct report *report)
{
	u64 total = 0;

	array__for_each(node, &report->tree.nodes)
		total += node->self;
	return total;
}

const char *report__unit_name(const struct report *report)
{
	static const char *const names[] = { "samples", "microseconds", "hits", "in total",
					     "events" };

	return names[report->unit];
}
