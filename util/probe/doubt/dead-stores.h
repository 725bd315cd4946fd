/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_DEAD_STORES_H
#define PERF_BPF_PROBE_DOUBT_DEAD_STORES_H

/* Whether a fetch reads memory whose store the compiler has dropped. */

#include "probe/code/source-site.h"
#include "probe/fetch/fetch.h"

/* Why FETCH, of a variable at SITE, may read what was never stored; or NULL. */
const char *dead_stores__doubt(struct debuginfo *info, const struct source_site *site,
			       const struct fetch *fetch);

#endif
