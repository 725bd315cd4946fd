/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_CONTAINER_H
#define PERF_BPF_PROBE_EXPR_CONTAINER_H

/* The strings, slices and vectors of Go, Rust and C++: a pointer and a length inside a struct. */

#include "probe/expr/place.h"

struct container {
	bool is_text;
	bool is_guess;        /* a struct of C that only looks like one */
	struct operand data;  /* a pointer to the first element */
	struct operand count; /* of elements; a failed read if it is negative */
	struct source_type element;
	/* Where the pointer and the length are, if the struct has both as plain words. */
	bool has_offsets;
	u32 pointer_offset, length_offset;
};

#define CONTAINER(name) __cleanup(container__release) struct container name = { 0 }

void container__release(struct container *container);

/* False unless PLACE, whose type is TYPE, is one or points to one. */
bool container__open(struct compiler *compiler, const struct place *place,
		     const struct source_type *type, struct container *container);
/* Whether an index on TYPE means an element: it is no pointer, or one that is used as a reference.
 */
bool source_type__indexes_container(const struct source_type *type);
/* Makes PLACE the array of its elements. */
void container__enter(struct container *container, struct place *place);

#endif
