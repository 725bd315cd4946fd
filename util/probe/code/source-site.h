/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_CODE_SOURCE_SITE_H
#define PERF_BPF_PROBE_CODE_SOURCE_SITE_H

/*
 * A probe address as DWARF describes it. All addresses are link-time addresses.
 *
 * An address passes through four types on its way up. The analysis of one function proposes a
 * site_candidate. Candidates are merged and named as source_sites. A binary_site
 * (probe/site/binary-site.h) is one of those, or comes from a symbol or a USDT note. A probe_site
 * (probe/model/probe-event.h) adds the file offset and the fetches, and can be attached.
 */

#include "arch/writes.h"
#include "dwarf/debuginfo.h"

struct site_scope {
	struct instance instance;
	u64 pc; /* the address to ask DWARF about: the site's, or one next to it */
	u32 view;
	u32 line, file; /* 0 unless the site was asked for by its line */
	bool is_start;  /* of the instance: its parameters have the values that it was given */
	struct insn_writes skipped; /* by the instruction between the site and `pc`, if any */
};

/* A proposed address, before duplicates are merged and it is given a name. */
struct site_candidate {
	u64 addr;
	struct site_scope scope; /* its function is zeroed if there is no DWARF */
	const char *doubt;       /* why its count may differ from the source's; or NULL */
};

DEFINE_ARRAY(site_candidates, struct site_candidate);

struct source_site {
	u64 addr;
	u64 function_addr; /* the entry of the out-of-line function that holds it */
	char *function;    /* the source name; NULL for one of `entries` that has no DWARF */
	char *label;       /* "handle (inlined in main+12, server.c:40)"; NULL likewise */
	bool at_entry;     /* the return address is on top of the stack */
	bool is_inlined;
	bool is_doubtful; /* its hit count may differ from the source's */
	enum source_language language;
	struct site_scope *scope; /* NULL without DWARF */
};

struct source_sites {
	ARRAY(struct source_site) list; /* by address; several calls may start at one */
	size_t nr_functions;            /* distinct functions of the source */
	/* The function of each instance that is left out by is_return, has_offset or no_inlines. */
	struct strlist skipped;
};

void source_sites__release(struct source_sites *sites);
/* Of an out-of-line function: false if the DWARF shows that no call of it was inlined. */
bool source_site__may_be_inlined_elsewhere(const struct source_site *site);

/* False if the DWARF of SITE has functions and lines alone, as with -g1. */
bool source_site__has_types(const struct source_site *site);

/*
 * SYMBOL is another name for the out-of-line function of SITE. Whether it is that of another
 * function of the source, whose identical code the compiler or linker has merged with this one's.
 */
bool source_site__is_merged(struct debuginfo *info, const struct source_site *site,
			    const char *symbol, bool is_global);

#endif
