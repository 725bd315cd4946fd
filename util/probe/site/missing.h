/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_MISSING_H
#define PERF_BPF_PROBE_SITE_MISSING_H

/* The error for a probe point that names nothing. */

#include "probe/site/binary-site.h"

/* For a function that has no site: says what there is instead. */
struct error *missing__explain(struct binary *binary, const struct point_spec *point);

#endif
