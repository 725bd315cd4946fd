/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_FIXUP_TRACEPOINT_COPY_H
#define PERF_BPF_LOADER_FIXUP_TRACEPOINT_COPY_H

/*
 * A tracepoint is shared, and a program that returns 0 takes the hit from all who use it. So the
 * epilogue sends a copy of the tracepoint's record as the sample, and always returns 1.
 */

#include "base/array.h"
#include "event/sample.h"

/* The kernel's limit on a record. */
#define TRACEPOINT_MAX_SIZE 8192
/* The room for each string that is added, with its NUL. */
#define TRACEPOINT_TEXT_SIZE 4096

/* A field that holds the offset and the length of data after the fields. */
struct tracepoint_link {
	u32 offset;
	bool is_relative; /* to the end of the field */
};

struct tracepoint_layout {
	u32 fixed_size;
	ARRAY(struct tracepoint_link) links;
	bool is_syscall;

	/*
	 * The offsets of the pointers whose strings are added to the copy. A field for each follows
	 * the fixed part, and `format` is the format file with those fields.
	 */
	ARRAY(u32) texts;
	char *format;
};

/* TEXT is that of the tracepoint's format file. */
void tracepoint_layout__parse(struct tracepoint_layout *layout, const char *text);
/* Adds a system call's strings, as the fields __NAME_val, unless the kernel has such fields. */
void tracepoint_layout__add_texts(struct tracepoint_layout *layout, const char *text);
void tracepoint_layout__release(struct tracepoint_layout *layout);
/* Why a copy would not be the same as the kernel's sample of NAME; or NULL. */
const char *tracepoint_layout__obstacle(const struct tracepoint_layout *layout, const char *name);

/* With the number of strings as INDEX, this is where the first one starts. */
static inline u32 tracepoint_layout__text_field(const struct tracepoint_layout *layout,
						size_t index)
{
	return layout->fixed_size + index * sizeof(u32);
}

static inline u32 tracepoint_layout__max_size(const struct tracepoint_layout *layout)
{
	if (layout->links.nr)
		return TRACEPOINT_MAX_SIZE;
	return tracepoint_layout__text_field(layout, layout->texts.nr) +
	       layout->texts.nr * TRACEPOINT_TEXT_SIZE;
}

/*
 * The kernel's sample of a system call is in the user's code, but newer kernels put a program's
 * output in their own. The first asks for what the second needs to put that right.
 */
void tracepoint_copy__ask_for_caller(struct perf_event_attr *attr);
void tracepoint_copy__move_to_caller(struct sample *sample, const struct perf_event_attr *attr);

#endif
