/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_EVENT_FORMAT_H
#define PERF_BPF_KERNEL_EVENT_FORMAT_H

/* The fields of a tracepoint's record, from its format file. Text only. */

#include "base/array.h"
#include "base/compiler.h"
#include "base/strbuf.h"

struct event_field {
	char *type, *name; /* both without an array's bounds */
	u32 offset, size;
	bool is_signed, is_array;
};

struct event_format {
	ARRAY(struct event_field) fields;
	bool is_syscall;
	char *text; /* of the file */
};

/* FORMAT must be zeroed. */
void event_format__parse(struct event_format *format, const char *text);
void event_format__release(struct event_format *format);

/*
 * From Linux 6.19, the record of a system call that takes a pointer NAME to a path or a buffer ends
 * with a copy of that memory, in a field __NAME_val. Returns the field NAME if FIELD is such a
 * copy, and otherwise NULL. BPF programs are given the arguments, but not the copies.
 */
const struct event_field *event_format__copied_arg(const struct event_format *format,
						   const struct event_field *field);

/* Whether FIELD is a system call's pointer to a string that ends with a NUL, such as a path. */
bool event_format__is_text_arg(const struct event_format *format, const struct event_field *field);

/*
 * Appends the format file TEXT to OUT, with __print_dynamic_array() in terms that libtraceevent
 * knows. As the kernel writes it, every perf prints "FAILED TO PARSE" for the event.
 */
void event_format__make_printable(const char *text, struct strbuf *out);

/*
 * A system call's record has an unsigned word for each argument, whose upper half may be junk.
 * Gives SIZE and IS_SIGNED the values of its TYPE, if that is a known one.
 */
void event_format__narrow_syscall_arg(const char *type, u32 *size, bool *is_signed);

#endif
