/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_SPEC_H
#define PERF_BPF_PROBE_SYNTAX_SPEC_H

/* A probe definition, parsed. This is text only: nothing is looked up. */

#include "base/error.h"
#include "probe/syntax/spec-arg.h"

/* The kernel's limit. */
#define PROBE_EVENT_NAME_MAX 63

struct point_spec {
	char *text;
	char *function; /* a name or a glob; NULL for FILE:LINE, an address or a marker */
	char *version;  /* FUNC@VERSION, or NULL */
	char *file;
	char *pattern;
	char *provider, *marker; /* %PROVIDER:NAME; either may be a glob */
	u64 offset, address;
	u32 line;
	bool has_offset, has_address, has_line, is_return;
};

struct probe_spec {
	char *group, *event; /* or NULL */
	struct point_spec point;
	ARRAY(struct arg_spec) args;
};

#define PROBE_SPEC(name) __cleanup(probe_spec__release) struct probe_spec name = { 0 }

/* SPEC starts zeroed, and is to be released even after a failure. So too for the others. */
struct error *probe_spec__parse(const char *definition, struct probe_spec *spec);
/* Appends the arguments in TEXT, which blanks separate. */
struct error *probe_spec__add_args(struct probe_spec *spec, const char *text);
void probe_spec__release(struct probe_spec *spec);

struct error *point_spec__parse(const char *text, struct point_spec *point);
/* Whether it is a function's entry or return, and no place within. */
bool point_spec__is_function(const struct point_spec *point);
void point_spec__release(struct point_spec *point);

/* TEXT made legal as the name of an event or a field, and at most MAX_LEN long. */
char *probe_spec__legal_name(const char *text, size_t max_len);

#endif
