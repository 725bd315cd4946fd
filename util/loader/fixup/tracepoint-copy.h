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

/* A field that holds the offset and the length of data after the fields. */
struct tracepoint_link {
	u32 offset;
	bool is_relative; /* to the end of the field */
};

struct tracepoint_layout {
	u32 fixed_size;
	ARRAY(struct tracepoint_link) links;
	bool is_syscall;
};

/* TEXT is that of the tracepoint's format file. */
void tracepoint_layout__parse(struct tracepoint_layout *layout, const char *text);
/* Why a copy would not be the same as the kernel's sample of NAME; or NULL. */
const char *tracepoint_layout__obstacle(const struct tracepoint_layout *layout, const char *name);

static inline u32 tracepoint_layout__max_size(const struct tracepoint_layout *layout)
{
	return layout->links.nr ? TRACEPOINT_MAX_SIZE : layout->fixed_size;
}

/*
 * The kernel's sample of a system call is in the user's code, but newer kernels put a program's
 * output in their own. The first asks for what the second needs to put that right.
 */
void tracepoint_copy__ask_for_caller(struct perf_event_attr *attr);
void tracepoint_copy__move_to_caller(struct sample *sample, const struct perf_event_attr *attr);

#endif
