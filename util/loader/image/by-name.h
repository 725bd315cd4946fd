/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_BY_NAME_H
#define PERF_BPF_LOADER_IMAGE_BY_NAME_H

/*
 * A program whose second parameter points to a struct gets its arguments in the members. If the
 * third one points to a struct too, what the program puts in that becomes fields of its sample.
 */

#include <bpf/btf.h>

#include "probe/definition.h"
#include "probe/model/probe-event.h"

enum member_kind {
	MEMBER_WORD,
	MEMBER_CHARS, /* an array of bytes */
	MEMBER_ARRAY, /* of anything else */
	MEMBER_STRUCT,
};

struct named_member {
	const char *name; /* in the BTF */
	u32 offset, size;
	enum member_kind kind;
	u32 length_offset, length_size; /* of the member NAME__len; the size is 0 without one */
};

struct by_name {
	const char *second_parameter; /* its name; or NULL */
	/* Of both structs, which lie one after the other; 0 if it takes its arguments by position.
	 */
	u32 size;
	ARRAY(struct named_member) members;
	/* The size of each is 0 if there is none. */
	struct named_member err, branches, nr_branches;

	/* The struct of computed fields. Its offset is 0 if there is none. */
	u32 computed_offset, computed_type_id;
	const struct btf *btf;
};

/* BTF may be NULL. BY_NAME must be zeroed. */
struct error *by_name__read(struct by_name *by_name, const struct btf *btf, const char *function,
			    bool has_branches);
/* Follows by_name__read(). */
struct error *by_name__read_computed(struct by_name *by_name, const struct btf *btf,
				     const char *function);
/* The index of the argument that has this field name or text, or -1. */
int probe_event__find_arg(const struct probe_event *probe, const char *name);
/* How many of its fields the program can be given. The computed ones follow. */
size_t probe_event__nr_inputs(const struct probe_event *probe);
/*
 * Adds to DEFINITION an argument for each member that PROBE, its event so far, lacks, and then the
 * computed fields.
 */
struct error *by_name__add_args(const struct by_name *by_name, const struct probe_event *probe,
				struct probe_definition *definition);
/* Fails unless each member has an argument of PROBE that fits it. */
struct error *by_name__check(const struct by_name *by_name, const struct probe_event *probe);
/* The member that takes argument ARG; or NULL. */
const struct named_member *by_name__member_of(const struct by_name *by_name,
					      const struct probe_event *probe, size_t arg);
/* Whether a member gets the bytes of ARG as they are, and not as a string with a NUL. */
bool probe_arg__is_bytes(const struct probe_arg *arg);
void by_name__release(struct by_name *by_name);

#endif
