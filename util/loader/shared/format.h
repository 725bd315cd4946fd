/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_FORMAT_H
#define PERF_BPF_LOADER_SHARED_FORMAT_H

/*
 * The raw data of a probe's sample, and the text that tells readers how to print it. The kernel's
 * own samples and those that we make share one layout: the common fields, the address (two for a
 * return), and the arguments without padding. Ours go on with a mask of the arguments that could
 * not be read. A string's field says where its bytes are, after all of that.
 */

#include "probe/model/probe-event.h"

#define FORMAT_TYPE_OFFSET 0
#define FORMAT_FLAGS_OFFSET 2
/*
 * Where an event has sites of several ranks (see loader/codegen/bundle.h), the rank replaces the
 * preempt count.
 */
#define FORMAT_RANK_OFFSET 3
#define FORMAT_PID_OFFSET 4
#define FORMAT_ADDRESS_OFFSET 8

#define FORMAT_MAX_STRING_SIZE 4096U
/* In the flags of a sample that we make, until it is stored: its bundle has at_entry. */
#define FORMAT_FLAG_AT_ENTRY 1
/* Likewise: it is of a kprobe on a link, and has the address of the function. */
#define FORMAT_FLAG_LINKED 2

/* With the number of arguments as ARG, this is the offset of the mask. */
u32 format__arg_offset(const struct probe_event *probe, size_t arg);
/* These are for the samples that we make. */
u32 format__fixed_size(const struct probe_event *probe);
/* The room for each string, its NUL included. */
u32 format__string_size(const struct probe_event *probe);
u32 format__max_size(const struct probe_event *probe);

/* The kernel reads on past an array that has no NUL. These find and mend that in its samples. */
bool format__has_arrays(const struct probe_event *probe);
void format__end_arrays(const struct probe_event *probe, char *raw, u32 raw_size);

/* As a format file in tracefs has it; the caller frees it. */
char *format__text(const struct probe_event *probe, const char *name, u32 id, bool with_mask);

#endif
