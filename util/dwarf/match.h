/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_MATCH_H
#define PERF_BPF_DWARF_MATCH_H

/* From a name to the instances of the functions that have it. */

#include "base/near.h"
#include "dwarf/debuginfo.h"

DEFINE_ARRAY(instances, struct instance);

struct function_query {
	const char *function; /* a name or a glob; or NULL for `entries` alone */
	const u64 *entries;   /* where the symbol table has that name */
	size_t nr_entries;
	const char *file; /* the end of a path, in whole components; a glob; or NULL */
};

struct matches {
	struct instances instances; /* by unit and offset */
	ARRAY(u64) plain_entries;   /* those of the query's that start no function of the DWARF */
};

void matches__find(struct matches *matches, struct debuginfo *info, struct function_query query);
void matches__release(struct matches *matches);

/* As the source has it; for C++ and Rust with its scopes, and for C++ with its signature. */
char *match__full_name(Dwarf_Die *function);
/*
 * A key that is the same for every instance of one source function, in any unit. The caller frees
 * it.
 */
char *match__identity(struct debuginfo *info, Dwarf_Die *function);

/* For a name that was not found: offers every function's name, inlined ones included. */
void match__offer_functions(struct debuginfo *info, struct near_names *near);

#endif
