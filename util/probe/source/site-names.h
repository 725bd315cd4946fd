/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_SITE_NAMES_H
#define PERF_BPF_PROBE_SOURCE_SITE_NAMES_H

/*
 * What a function is called in results. DWARF has the name of its definition, which in a C library
 * is often a private one: fopen is an alias of _IO_new_fopen. The name that was asked for comes
 * first, and then the public one. The function's clones and inlined instances get the same.
 */

#include "probe/source/site-query.h"

struct alias;

struct site_names {
	struct debuginfo *info;
	const struct site_query *query;

	/* Private. */
	ARRAY(struct alias) aliases;
	bool is_sorted;
};

/* Notes the alias of INSTANCE, if it is out of line and has one. Do so for all before naming any.
 */
void site_names__learn(struct site_names *names, struct instance *instance);
/* Without its signature. The caller frees it. */
char *site_names__get(struct site_names *names, Dwarf_Die *function);
/* Whether the query leaves out the function, by the name that it would get. */
bool site_names__is_excluded(struct site_names *names, Dwarf_Die *function);
void site_names__release(struct site_names *names);

/* Whether one of PATTERNS, which may be NULL, is meant for the source name NAME. */
bool name_patterns__match(const struct strlist *patterns, const char *name);

#endif
