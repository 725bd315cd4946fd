/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_SITE_QUERY_H
#define PERF_BPF_PROBE_SOURCE_SITE_QUERY_H

/* A probe point in the terms of the source. */

#include "dwarf/match.h"
#include "symbol/symtab.h"

/*
 *	FUNC[@FILE]		function, file
 *	FUNC+OFF		function, has_offset, offset
 *	FUNC:LINE		function, has_line, line (counted from the function's first)
 *	FILE:LINE		file, has_line, line
 *	FUNC;PATTERN		function or file, pattern
 */
struct site_query {
	/* A name or a glob; C++ and Rust as in the source, with or without a signature. */
	const char *function;
	/*
	 * Where the symbol table has that name, which adds aliases and code without DWARF. With no
	 * `function`, these alone are meant, as for a symbol version or the targets of an IFUNC.
	 * Those that are only pieces of a function (.cold, .part) are left out as need be.
	 */
	const u64 *entries;
	size_t nr_entries;
	/* For each of `entries`, which are then sorted, the symbol to name it by or NULL; or NULL.
	 */
	const struct symbol *const *entry_symbols;
	const struct strlist *excluded; /* names or globs of functions to leave out; or NULL */

	const char *file; /* the end of a path, in whole components; or a glob */
	const char *pattern;
	bool has_offset, has_line;
	u64 offset;
	u32 line;

	bool is_return; /* the sites are entries of out-of-line functions, for a return probe */
	bool no_inlines;
};

static inline struct function_query site_query__function(const struct site_query *query)
{
	return (struct function_query){ query->function, query->entries, query->nr_entries,
					query->file };
}

#endif
