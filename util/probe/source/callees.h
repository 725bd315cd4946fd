/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_CALLEES_H
#define PERF_BPF_PROBE_SOURCE_CALLEES_H

/* Where an instance's code goes on to, so that a call that passes two sites is probed at one. */

#include "probe/source/site-query.h"

/* Whether the code of DIE jumps to or calls TARGET. True if that code cannot be read. */
bool callees__include(struct debuginfo *info, Dwarf_Die *die, u64 target);

/*
 * Whether INSTANCE is a header's "extern inline" wrapper that calls the queried function of its own
 * name. Those of _FORTIFY_SOURCE may do so by way of a checking function: __read_chk() calls
 * read(), but __snprintf_chk() does not call snprintf().
 */
bool instance__is_wrapper(struct debuginfo *info, const struct site_query *query,
			  struct instance *instance);

#endif
