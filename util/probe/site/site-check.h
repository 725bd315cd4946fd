/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_SITE_CHECK_H
#define PERF_BPF_PROBE_SITE_SITE_CHECK_H

/* Which addresses the kernel will probe, and which it is safe to. */

#include "probe/binary/binary-set.h"
#include "probe/site/binary-site.h"

/* Drops, with a warning, the sites that cannot be probed; fails if none is left. */
struct error *site_check__run(struct binary *binary, const struct point_spec *point,
			      struct binary_set *set, struct binary_sites *sites);

#endif
