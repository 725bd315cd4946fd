/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_FIND_SYMBOL_H
#define PERF_BPF_PROBE_BINARY_FIND_SYMBOL_H

/* The symbols that a function's source name stands for. */

#include "base/near.h"
#include "symbol/symbol-name.h"
#include "symbol/symtab.h"

struct symbol_query {
	const char *name;    /* or a glob */
	const char *version; /* NULL for the default one */
	bool exact;          /* no clones, no demangling, no glob */
};

struct symbol_match {
	const struct symbol *symbol;
	enum clone_kind clone; /* CLONE_NONE if it was asked for by its full name */
};

DEFINE_ARRAY(symbol_matches, struct symbol_match);

/* One for each address, in order. SYMTAB must be sorted. */
void symbol_matches__find(const struct symtab *symtab, const struct symbol_query *query,
			  struct symbol_matches *matches);
void symbol_finder__offer_functions(const struct symtab *symtab, struct near_names *near);

#endif
