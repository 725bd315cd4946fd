/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_FIND_DWARF_H
#define PERF_BPF_PROBE_SOURCE_FIND_DWARF_H

/* From a name or a line of the source to probe addresses, by DWARF. */

#include "probe/code/source-site.h"
#include "probe/source/site-query.h"

/*
 * Succeeds with no sites if no function has that name. Fails, with a hint, if the function or file
 * is there but the line, offset or pattern is not.
 */
struct error *dwarf_finder__find_sites(struct debuginfo *info, const struct site_query *query,
				       struct source_sites *sites);

/* The site at any address, for variables there. ENOENT if no function with DWARF holds it. */
struct error *dwarf_finder__site_at(struct debuginfo *info, u64 addr, struct source_sites *sites);

#endif
