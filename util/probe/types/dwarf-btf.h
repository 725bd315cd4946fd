/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_TYPES_DWARF_BTF_H
#define PERF_BPF_PROBE_TYPES_DWARF_BTF_H

/* DWARF's types as BTF: only what has a bearing on where members lie. */

#include <bpf/btf.h>

#include "dwarf/type.h"

/*
 * Adds the struct, union, class, enum or typedef DIE to BTF, with all that it holds by value. What
 * it points to is only declared. Names become C identifiers, and a class holds its bases' members
 * as its own.
 */
struct error *dwarf_btf__add(struct debuginfo *info, Dwarf_Die *die, struct btf *btf, u32 *id);
/* The same, but a member of enum type keeps its enumerators, where it would become an integer. */
struct error *dwarf_btf__add_to_print(struct debuginfo *info, Dwarf_Die *die, struct btf *btf,
				      u32 *id);
/* The name that DIE gets; empty if it has none. The caller frees it. */
char *dwarf_btf__name(Dwarf_Die *die);

#endif
