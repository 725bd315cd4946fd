/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_TYPES_FIND_TYPES_H
#define PERF_BPF_PROBE_TYPES_FIND_TYPES_H

/* A probed file's types, as BTF. */

#include <elfutils/libdw.h>

#include "base/near.h"

struct binary;
struct btf;
struct debuginfo;
struct declaration;
struct type;

/* In a BPF program, a type whose name ends so is a user program's and never the kernel's. */
#define USER_TYPE_SUFFIX "___user"

struct type_ids {
	u32 *v;
	size_t nr, cap;
	size_t nr_versions; /* of the file that have such a type */
};

/* probe_resolver__find_types() for the versions of a file, from FIRST on. FUNCTION may be NULL. */
struct error *dwarf_types__find(struct binary *first, const char *function, const char *name,
				bool is_typedef, struct btf *btf, struct type_ids *ids);

/*
 * Finds the type that a cast names, such as "struct conn", in FUNCTION and its source file or, if
 * that is NULL, in all of INFO. Its tag is 0 if there is none. Fails if there are several.
 */
struct error *dwarf_types__look_up(struct debuginfo *info, Dwarf_Die *function, const char *name,
				   struct type *type);
/* Among the enums of FUNCTION's source file. */
bool dwarf_types__find_enumerator(Dwarf_Die *function, const char *name, struct declaration *found);

/* Offers the name of every type that BINARY's DWARF defines. */
void dwarf_types__offer(struct binary *binary, struct near_names *near);

#endif
