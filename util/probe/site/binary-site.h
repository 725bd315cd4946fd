/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_BINARY_SITE_H
#define PERF_BPF_PROBE_SITE_BINARY_SITE_H

/* A probe address in one binary, whether DWARF, a symbol or a USDT note gave it. */

#include "arch/insn.h"
#include "probe/binary/binary.h"
#include "probe/code/source-site.h"
#include "probe/syntax/spec.h"
#include "symbol/sdt.h"

struct syscall_params;

struct binary_site {
	u64 addr;
	u64 function_addr; /* of the out-of-line function that holds it; 0 if that is not known */
	char *function, *label;
	bool at_entry, is_inlined;
	bool is_by_number;   /* the user gave its offset or address, which may be wrong */
	bool is_doubtful;    /* the function's count may be wrong */
	bool has_entry_regs; /* the calling convention says where the arguments are */
	const struct source_site *source;     /* NULL without DWARF */
	const struct sdt_note *marker;        /* NULL unless it is a USDT marker */
	const struct syscall_params *syscall; /* NULL unless it was asked for as a system call */
	struct return_site ret;
	s32 detour; /* how far past `addr` its breakpoint must go; see probe/site/detour.h */
};

struct binary_sites {
	ARRAY(struct binary_site) list; /* by address; several calls may start at one */
	struct strlist unseen;          /* the functions that have calls which no site sees */
	bool is_retprobe;

	/* What the sites point to. */
	ARRAY(struct source_sites) sources;
	struct sdt_notes notes;
};

struct target_program;

struct binary_query {
	const struct point_spec *point;
	const struct strlist *excluded; /* those of the list that `point` is an item of; or NULL */
	bool no_inlines, exact_symbol, no_pairing;
	struct target_program *target; /* for a return in user code */
	bool needs_entry;              /* each return is to be paired with its call */
	bool needs_variables;          /* without it, DWARF is read only to find more sites */
};

#define BINARY_SITES(name) __cleanup(binary_sites__release) struct binary_sites name = { 0 }

/* Marks the count of the site's function as doubtful, and warns. */
void binary_site__doubt(struct binary_site *site, const char *why);
/* Marks the sites of the functions in `unseen`. */
void binary_sites__doubt_unseen(struct binary_sites *sites);
void binary_site__release(struct binary_site *site);
void binary_sites__release(struct binary_sites *sites);

/* Adds a site that is known by its symbol alone. */
struct binary_site *binary_sites__add(struct binary_sites *sites, const struct binary *binary,
				      u64 addr);
/* The copy's `source` and `marker` still point into the list that SITE is from. */
struct binary_site *binary_sites__add_copy(struct binary_sites *to, const struct binary_site *site);
/* Gives each site the DWARF of its address, where there is any. */
void binary_sites__attach_sources(struct binary_sites *sites, struct binary *binary);

#endif
