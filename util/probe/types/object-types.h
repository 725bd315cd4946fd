/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_TYPES_OBJECT_TYPES_H
#define PERF_BPF_PROBE_TYPES_OBJECT_TYPES_H

/* Types from the DWARF of a BPF object. */

#include "base/near.h"

struct btf;

/*
 * Adds to BTF the struct NAME from the DWARF of the BPF object at BYTES, which libelf may change.
 * *ID is 0 if there is none, and NEAR is offered the others. Fails with ENODATA without DWARF.
 */
struct error *object_types__find_struct(char *bytes, size_t size, const char *name,
					struct near_names *near, struct btf *btf, u32 *id);

#endif
