/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_UNUSED_CODE_H
#define PERF_BPF_PROBE_SITE_UNUSED_CODE_H

/* Small functions whose inlined calls may have left no trace. */

#include "probe/site/binary-site.h"

/*
 * Gives a doubt to each small function whose code is never used and that has no inlined instance.
 */
void unused_code__doubt(struct binary_sites *sites, const struct binary *binary);

#endif
