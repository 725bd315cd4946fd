/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_BY_NAME_H
#define PERF_BPF_LOADER_IMAGE_BY_NAME_H

/* A program whose second parameter points to a struct gets its arguments in the members. */

#include <bpf/btf.h>

#include "probe/definition.h"
#include "probe/model/probe-event.h"

struct named_member {
	const char *name; /* in the BTF */
	u32 offset, size;
	bool is_text; /* a char array */
};

struct by_name {
	const char *second_parameter; /* its name; or NULL */
	u32 size; /* of the struct; 0 if the program takes its arguments by position */
	ARRAY(struct named_member) members;
	/* The size of each is 0 if there is none. */
	struct named_member err, branches, nr_branches;
	/* For each argument of the probe, once matched: its member, or NULL. */
	const struct named_member *of_arg[PROBE_MAX_ARGS];
};

/* BTF may be NULL. BY_NAME must be zeroed. */
struct error *by_name__read(struct by_name *by_name, const struct btf *btf, const char *function,
			    bool has_branches);
/* The index of the argument that has this field name or text, or -1. */
int probe_event__find_arg(const struct probe_event *probe, const char *name);
/* Adds to DEFINITION an argument for each member that PROBE, its event so far, lacks. */
struct error *by_name__add_args(const struct by_name *by_name, const struct probe_event *probe,
				struct probe_definition *definition);
struct error *by_name__match(struct by_name *by_name, const struct probe_event *probe);
void by_name__release(struct by_name *by_name);

#endif
