/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_MISSING_H
#define PERF_BPF_PROBE_SITE_MISSING_H

/* The error for a probe point that names nothing. */

#include "probe/site/binary-site.h"

/* For a function that has no site: says what there is instead. */
struct error *missing__explain(struct binary *binary, const struct point_spec *point);
/* Whether the kernel has a tracepoint of that name, which *ERR then gets a hint of. */
bool missing__hint_tracepoint(const char *name, struct error **err);

#endif
