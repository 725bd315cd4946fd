/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_MATCH_H
#define PERF_BPF_DWARF_MATCH_H

/* From a name to the copies of the functions that have it. */

#include "dwarf/file.h"

struct copies {
	struct copy *v;
	size_t nr, cap;
};

struct matches {
	struct copies copies;     /* by unit and place in it */
	ARRAY(u64) plain_entries; /* those of the query's that start no function of the DWARF */
};

void matches__find(struct matches *matches, struct debuginfo *info, const struct site_query *query);
void matches__release(struct matches *matches);

/* As the source has it; for C++ and Rust with its scopes, and for C++ with its signature. */
char *function__full_name(Dwarf_Die *function);
/* The same for every copy of one function of the source, in whatever unit. To be freed. */
char *function__identity(struct debuginfo *info, Dwarf_Die *function);

#endif
