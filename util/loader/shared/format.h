/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_FORMAT_H
#define PERF_BPF_LOADER_SHARED_FORMAT_H

/*
 * The raw data of a probe's sample, and the text that tells readers how to print it. The kernel's
 * own samples and those that we make share one layout: the common fields, the address (two for a
 * return), and the arguments without padding. Ours go on with a mask of the arguments that could
 * not be read. A string's field says where its bytes are, after all of that.
 *
 * A sample with values that readers cannot print is rendered before it is stored (see
 * run/rendering.h). Before its strings, it then has a mask of the strings that were cut, and a
 * string field for the text of each number that needs one.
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

/* How an argument is kept in perf.data. */
enum format_storage {
	STORED_AS_FETCHED,
	STORED_WITH_TEXT,    /* a number, and its text in the field NAME__text */
	STORED_AS_TEXT,      /* the string is replaced by its text */
	STORED_AS_BARE_TEXT, /* likewise, but the print format adds the quotes and any dots */
};

enum format_storage format__storage(const struct probe_arg *arg);
/* The first argument that is not stored as it was fetched; or NULL. */
const struct probe_arg *format__first_rendered(const struct probe_event *probe);

/* Where the fields of an event's samples are. */
struct format_reader {
	const struct probe_event *probe;
	bool has_mask;
	size_t nr_fields;
	u32 offsets[PROBE_MAX_ARGS];
	u32 fixed_size; /* with the mask of failures */

	/* In a rendered sample. Its mask of cuts is at `fixed_size`. */
	u32 text_offsets[PROBE_MAX_ARGS];
	u32 stored_size;
};

void format_reader__init(struct format_reader *reader, const struct probe_event *probe,
			 bool has_mask);
/*
 * The number or the string of a field, and its SIZE; NULL if it could not be read. RAW must have
 * at least the fixed size.
 */
const void *format_reader__field(const struct format_reader *reader, size_t index, const void *raw,
				 u32 raw_size, u32 *size);

/* For the samples that are stored, as a format file in tracefs has it. The caller frees it. */
char *format__text(const struct probe_event *probe, const char *name, u32 id, bool with_mask);

#endif
