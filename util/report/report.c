// SPDX-License-Identifier: GPL-2.0-only
#include "report/report.h"

#include <uthash.h>

#include "base/strbuf.h"
#include "base/text.h"

struct frame_entry {
	UT_hash_handle hh;
	u32 index;
	char key[];
};

struct report *report__new(void)
{
	struct report *report = xzalloc(sizeof(*report));

	tree__init(&report->tree);
	report__module(report, &(struct report_module){ .path = "" });
	return report;
}

void report__delete(struct report *report)
{
	struct frame_entry *entry;

	if (!report)
		return;
	entry = report->frame_index;
	HASH_CLEAR(hh, report->frame_index);
	while (entry) {
		struct frame_entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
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

u32 report__frame(struct report *report, const struct report_frame *frame)
{
	__autofree char *name = text__escape(*frame->name ? frame->name : UNKNOWN_NAME);
	struct report_frame copy = *frame;
	struct frame_entry *entry;
	STRBUF(key);

	strbuf__add(&key, name, strlen(name) + 1);
	strbuf__add_u32(&key, frame->module << 1 | frame->is_inlined);
	strbuf__add_u64(&key, frame->addr);
	HASH_FIND(hh, report->frame_index, key.data, key.len, entry);
	if (entry)
		return entry->index;

	entry = xzalloc(sizeof(*entry) + key.len);
	memcpy(entry->key, key.data, key.len);
	entry->index = report->frames.nr;
	HASH_ADD_KEYPTR(hh, report->frame_index, entry->key, key.len, entry);
	copy.name = entry->key;
	array__add(&report->frames, copy);
	return entry->index;
}

u32 report__child(struct report *report, u32 parent, const char *name)
{
	const struct report_frame frame = { .name = (char *)name };

	return tree__child(&report->tree, parent, report__frame(report, &frame));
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
