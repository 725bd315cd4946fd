/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DWARF_EXPR_H
#define PERF_BPF_PROBE_DWARF_EXPR_H

/* Translates a DWARF expression, one that computes a word, into a fetch. */

#include "probe/dwarf-frame.h"

/* Pushes the result of OPS, which libdw has read from ATTR. */
void expr__push(struct frame *frame, Dwarf_Attribute *attr, const Dwarf_Op *ops, size_t nr);
/* The same for an expression whose result is the value itself, and not its address. */
void expr__push_value(struct frame *frame, Dwarf_Attribute *attr, const Dwarf_Op *ops, size_t nr);
/* The register that OP names as a variable's place; or -1. */
s64 expr__register(const Dwarf_Op *op);
/* Whether it is one address for the whole run, as a global's is. */
bool expr__is_address(const Dwarf_Op *ops, size_t nr);

#endif
