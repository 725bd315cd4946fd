/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_CORE_ACCESS_H
#define PERF_BPF_LOADER_IMAGE_CORE_ACCESS_H

/* One CO-RE relocation: what it asks of a type, and what a given layout answers. No I/O. */

#include <bpf/btf.h>
#include <linux/bpf.h>

#include "base/array.h"
#include "base/error.h"
#include "base/near.h"

struct core_step {
	const char *member; /* or NULL for an index */
	u32 index;
};

struct core_access {
	enum bpf_core_relo_kind kind;
	const struct btf *btf; /* the object's */
	u32 root_id;
	const char *root_name;        /* as declared, with any "___SUFFIX" */
	ARRAY(struct core_step) path; /* for a field: an index of the root, and then its way down */
	const char *enumerator;
	u32 field_id; /* the type that the program takes the field to have */
	char *text;   /* for people: "req.conn.port" */
};

/* False if RELO is not valid. Release ACCESS either way. */
bool core_access__parse(struct core_access *access, const struct btf *btf,
			const struct bpf_core_relo *relo);
void core_access__release(struct core_access *access);
/* Whether it is about the saved registers, which are the context of a probe's program. */
bool core_access__is_of_regs(const struct core_access *access);

struct core_answer {
	bool exists;
	u64 value;
	/* Of a field. */
	u32 nr_bits;     /* 0 unless it is a bit-field */
	u32 scalar_size; /* 0 unless it is a number or a pointer */
	bool other_kind; /* it is there, but is a struct where a number is expected, or the like */
};

/* Offers NEAR, unless that is NULL, the names that there are where one is missing. */
struct core_answer core_access__ask(const struct core_access *access, const struct btf *btf, u32 id,
				    struct near_names *near);
/* 0 unless the type is a number or a pointer. */
u32 core_access__scalar_size(const struct btf *btf, u32 id);
/* The length of NAME without its "___SUFFIX". */
size_t core_access__stem_len(const char *name);
/* Past typedefs and qualifiers; void's type if that leads nowhere. */
const struct btf_type *core_access__plain(const struct btf *btf, u32 id);

#endif
