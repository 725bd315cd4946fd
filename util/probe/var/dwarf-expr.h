/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_DWARF_EXPR_H
#define PERF_BPF_PROBE_VAR_DWARF_EXPR_H

/* Translates a DWARF expression, one that computes a word, into a fetch. */

#include "probe/var/site-frame.h"

/* Pushes the result of OPS, which libdw has read from ATTR. */
void dwarf_expr__push(struct site_frame *frame, Dwarf_Attribute *attr, const Dwarf_Op *ops,
		      size_t nr);
/* The same for an expression whose result is the value itself, and not its address. */
void dwarf_expr__push_value(struct site_frame *frame, Dwarf_Attribute *attr, const Dwarf_Op *ops,
			    size_t nr);

/* What DW_OP_push_object_address stands for. It may be in registers, so it is only read from. */
struct expr_object {
	void (*load)(void *ctx, u64 offset, u32 size);
	void *ctx;
};

/* The same for an expression in a type, such as an array's bound. */
void dwarf_expr__push_for_object(struct site_frame *frame, Dwarf_Attribute *attr,
				 const Dwarf_Op *ops, size_t nr, const struct expr_object *object);
/* Whether it is one address for the whole run, as a global's is. */
bool dwarf_expr__is_address(const Dwarf_Op *ops, size_t nr);

#endif
