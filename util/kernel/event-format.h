/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_EVENT_FORMAT_H
#define PERF_BPF_KERNEL_EVENT_FORMAT_H

/* The fields of a tracepoint's record, from its format file. Text only. */

#include "base/array.h"
#include "base/compiler.h"

struct event_field {
	char *type, *name; /* both without an array's bounds */
	u32 offset, size;
	bool is_signed, is_array;
};

struct event_format {
	ARRAY(struct event_field) fields;
	bool is_syscall;
};

/* FORMAT must be zeroed. */
void event_format__parse(struct event_format *format, const char *text);
void event_format__release(struct event_format *format);

/*
 * A system call's record has an unsigned word for each argument, whose upper half may be junk.
 * Gives SIZE and IS_SIGNED the values of its TYPE, if that is a known one.
 */
void event_format__narrow_syscall_arg(const char *type, u32 *size, bool *is_signed);

#endif
