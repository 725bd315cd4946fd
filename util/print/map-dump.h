/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_MAP_DUMP_H
#define PERF_BPF_PRINT_MAP_DUMP_H

/* --map-dump: the content of the programs' own maps and global variables. */

#include "base/text.h"
#include "loader/inspect.h"
#include "print/symbolizer.h"

/* NAMES may hold "all". Fails, with near names, for one that the objects lack. */
struct error *map_dump__check(const struct strlist *names, const struct bpf_loader *loader);
/*
 * Appends lines, or one JSON object with a member for each map: a variable's value, or an array of
 * {"key", "value"}. SYMBOLIZER may be NULL.
 */
struct error *map_dump__print(const struct strlist *names, const struct bpf_loader *loader,
			      struct symbolizer *symbolizer, bool json, struct strbuf *out);

#endif
