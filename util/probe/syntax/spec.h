/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_SPEC_H
#define PERF_BPF_PROBE_SYNTAX_SPEC_H

/* A probe definition, parsed. This is text only: nothing is looked up. */

#include "base/error.h"
#include "probe/syntax/spec-arg.h"
#include "probe/syntax/spec-point.h"

/* The kernel's limit. */
#define PROBE_EVENT_NAME_MAX 63

struct probe_spec {
	char *group, *event; /* or NULL */
	struct point_spec point;
	struct arg_specs args;
};

#define PROBE_SPEC(name) __cleanup(probe_spec__release) struct probe_spec name = { 0 }

/* SPEC starts zeroed, and is to be released even after a failure. So too for the others. */
struct error *probe_spec__parse(const char *definition, struct probe_spec *spec);
/* Appends the arguments in TEXT, which blanks separate. */
struct error *probe_spec__add_args(struct probe_spec *spec, const char *text);
void probe_spec__release(struct probe_spec *spec);

/* What follows "[GROUP:]EVENT=", or all of DEFINITION if it does not start so. */
const char *probe_spec__point_start(const char *definition);

/* TEXT made legal as the name of an event or a field, and at most MAX_LEN long. */
char *probe_spec__legal_name(const char *text, size_t max_len);

#endif
