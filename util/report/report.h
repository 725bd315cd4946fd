/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_REPORT_REPORT_H
#define PERF_BPF_REPORT_REPORT_H

/*
 * A profile as the outputs see it: a tree of named frames, with a set of labels at the top of each
 * stack. A report owns all of its memory, so another thread can take it over.
 */

#include "base/text.h"
#include "bpf_skel/labels.h"
#include "report/tree.h"
#include "symbol/elf-file.h"

#define TRUNCATED_NAME "[truncated]"
#define UNKNOWN_NAME "[unknown]"
#define REPORT_MAX_FIELDS 8
#define REPORT_MAX_LABELS (NR_STACK_LABELS + REPORT_MAX_FIELDS)

enum module_kind {
	MODULE_NONE, /* marks such as [truncated], and frames read from files; module 0 */
	MODULE_FILE,
	MODULE_KERNEL,
	MODULE_JIT,
};

struct report_module {
	enum module_kind kind;
	char *path;
	struct build_id build_id;
	u32 major, minor; /* of a file */
	u64 inode;
	u32 pid; /* of JIT code */
};

struct report_frame {
	char *name; /* valid UTF-8 without control characters */
	u32 module;
	bool is_inlined;
	u64 addr;         /* 0 if all of a function is one frame; in a file, an offset */
	u64 offset;       /* of `addr` from the function's start, if that is known */
	const char *file; /* of its source; or NULL */
	u32 line;         /* or 0 */
};

/*
 * First those of enum stack_label, then the report's fields. Each is text like a frame's name, or
 * NULL; the task's name is never NULL.
 */
struct report_labels {
	const char *values[REPORT_MAX_LABELS];
};

enum report_unit {
	UNIT_SAMPLES,
	UNIT_MICROSECONDS,
	UNIT_HITS,
	UNIT_SUM,
	UNIT_EVENTS, /* the sum of the samples' periods */
};

struct report {
	struct tree tree; /* the items of the root's children are label sets; all others, frames */
	ARRAY(struct report_frame) frames;
	ARRAY(struct report_module) modules;
	ARRAY(struct report_labels) label_sets;
	struct strlist fields; /* the names of the further labels that stacks were counted by */
	struct interned_key *frame_index, *label_index;

	char *event; /* or NULL */
	enum report_unit unit;
	u64 nr_samples; /* that were taken; 0 if it was read from a file */
	u64 sample_ns;  /* the time that one sample stands for, or 0 */
	u64 start_ns;   /* since 1970 */
	u64 duration_ns;
};

struct report *report__new(void) __never_null;
void report__delete(struct report *report);
DEFINE_CLEANUP(report__delete, struct report)

/* These find an equal one or add a copy, and return its index. A frame's name may be any text. */
u32 report__module(struct report *report, const struct report_module *module);
u32 report__frame(struct report *report, const struct report_frame *frame);
u32 report__labels(struct report *report, const struct report_labels *labels);
u32 report__stack_labels(struct report *report, const struct stack_labels *labels);
/* Finds or adds the equal of frame INDEX of FROM, which is another report. */
u32 report__copy_frame(struct report *report, const struct report *from, u32 index);
/* The node for NAME, in no module, under PARENT. Under the root, NAME is that of a task. */
u32 report__child(struct report *report, u32 parent, const char *name);

/* The name of its frame or, at the top of a stack, of its task. */
const char *report__node_name(const struct report *report, const struct tree_node *node);
const char *stack_label__name(enum stack_label label);
u64 report__total(const struct report *report);
const char *report__unit_name(const struct report *report);

#endif
